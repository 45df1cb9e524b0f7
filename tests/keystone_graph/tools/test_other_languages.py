import pytest

from keystone_graph.analysis.quoting import quote_from
from tests.support.asking import ask, sync_repos
from tests.support.repos import Repo

CHANGES = [
    ("li", "支付请求失败时自动重试", "因为网关会断开空闲连接，所以用jitter_backoff重试。"),
    ("wang", "给任务队列加锁", "为了避免重复执行，这里需要一把锁。"),
    ("wang", "数据库连接池改为懒加载", "启动太慢，导致健康检查超\n时。"),
    ("li", "用户头像上传限制为2MB", "存储成本过高。"),
    ("sato", "キャッシュの有効期限を短くする", "古い価格が表示されるためです。"),
    ("ito", "認証トークンをRedisに保存する", "ログイン状態を保つためです。鍵は毎月交換します。"),
    ("sato", "氏名にふりがなを追加", "五十音順に並べるために必要です。"),
    ("kim", "배송비 계산 수정", "제주 지역은 추가 요금이 있습니다."),
    ("zoe", "Corrige la requête", "Elle échouait à cause du délai dépassé."),
]
FILLER = "这一句和问题没有关系。" * 13 + "\n\n"
GUIDE = f"""# 部署

发布前必须先清空消息队列。

# 運用

障害時は当番に電話してください。

# 规约

{FILLER * 10}页面搜索严禁左模糊。
"""
WHY = {
    "为什么我们要重试支付请求？": "shop#1",
    "网关": "shop#1",
    "为什么用jitter_backoff？": "shop#1",
    "锁": "shop#2",
    "为什么队列要加锁？": "shop#2",
    "超时": "shop#3",
    "为什么发布前要清空队列": "shop:docs/deploy.md",
    "なぜキャッシュの有効期限を短くしたのですか": "shop#5",
    "ｷｬｯｼｭ": "shop#5",
    "なぜトークンをＲｅｄｉｓに保存しているのですか？": "shop#6",
    "鍵": "shop#6",
    "なぜふりがなが必要なのですか": "shop#7",
    "为什么页面搜索不能左模糊？": "shop:docs/deploy.md",
    "当番": "shop:docs/deploy.md",
    "배송비": "shop#8",
    "Délai dépassé": "shop#9",
    "为什么服务器放在冰岛？": None,
    "なぜ請求書は火曜日に送るのですか": None,
}
WHO = {
    "支付": "li",
    "用户": "li",
    "谁了解数据库连接池？": "wang",
    "キャッシュ": "sato",
    "認証に詳しいのは誰ですか": "ito",
}


@pytest.fixture
def shop(org, tmp_path):
    repo = Repo(tmp_path / "shop")
    for number, (author, title, text) in enumerate(CHANGES, 1):
        repo.commit(author, [f"app/part{number}.py"], f"{title} (#{number})\n\n{text}", 40 - number)
    repo.commit("wang", {"docs/deploy.md": GUIDE}, "文档 (#20)", 3)
    sync_repos(org, repo)
    return org


def test_a_word_inside_a_sentence_is_found(shop):
    def source(text):
        return next((one.source for one in ask(shop, "explain", text=text).passages), None)

    assert {text: source(text) for text in WHY} == WHY
    assert {text: ask(shop, "who_knows", topic=text).people[0].person for text in WHO} == WHO
    assert ask(shop, "who_knows", topic="冰岛的支付请求").missing_words == ["冰岛"]

    ask(shop, "note_finding", text="发票每周二发送，因为银行周三对账。")
    assert source("为什么发票在周二发送？").startswith("note")


def test_a_quote_is_of_whole_sentences():
    other, wanted = "这一句和问题没有关系！" * 60, "因为网关会断开连接，所以重试。"
    quote = quote_from(other + wanted + other, {"网关": 1})
    assert quote.startswith("这一句")
    assert quote.endswith(wanted)
    assert " " not in quote
