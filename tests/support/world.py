"""A small organisation whose numbers are easy to work out.

Every change lands in the last 60 days before END, except Olga's. Shares are roughly:

    shop:parser    ada 68%, ben 26%, cy 6%    imported by shop:billing and web:app
    shop:billing   ben 71%, dee 29%           has a README
    shop:search    ada, cy, dee, a third each
    shop:legacy    olga, who is inactive
    web:app        cy 56%, sam1 and sam2 (both "Sam Lee") 22% each
"""

from tests.support.repos import Repo

ADA = "Ada Lovelace <ada@users.noreply.github.com>"
BEN = "Ben Okafor <ben@users.noreply.github.com>"
CY = "Cy Nakamura <cy@users.noreply.github.com>"
DEE = "Dee Rivera <dee@users.noreply.github.com>"
OLGA = "Olga Petrova <olga@users.noreply.github.com>"
SAMS = [f"Sam Lee <sam{n}@users.noreply.github.com>" for n in (1, 2)]
HOSTILE_TITLE = "<!channel> *x* & <y>"
# The first two give Ada something to be asked about.
PARSER_TITLES = {
    4: "Fix a hang in the tokenizer's retry logic",
    5: "Switch the tokenizer to a table of retry rules",
    7: HOSTILE_TITLE,
}
BILLING_README = """# Billing

Invoices must never be deleted, because the auditors need every one of them.

```sh
make invoices
```
"""


def build_world(folder):
    """Returns the two repositories."""
    shop, web = Repo(folder / "shop"), Repo(folder / "web")
    for repo in (shop, web):
        repo.git("remote", "add", "origin", f"https://github.com/acme/{repo.path.name}.git")
    for n in range(6):
        shop.pr(OLGA, [f"legacy/old{n}.py"], "Port the ledger", days=500 - n)
    setup = {"pyproject.toml": '[project]\nname = "parser"\n', "parser/__init__.py": "# parser\n"}
    shop.pr(
        ADA, {**setup, ".github/CODEOWNERS": "* @acme/core\n/legacy/ @olga\n"}, "Set up", days=60
    )
    for n in range(8):
        days = 56 - 7 * n
        title = PARSER_TITLES.get(n, f"Add retry logic to the tokenizer, part {n}")
        shop.pr(
            ADA,
            {f"parser/rule{n}.py": f"RULE = {n}\n"},
            title,
            [BEN] + [CY] * (n % 4 == 0),
            days,
        )
        bill = {f"billing/invoice{n}.py": f"from parser import rule{n}\n"}
        shop.pr(
            BEN,
            bill | ({} if n else {"billing/README.md": BILLING_README}),
            "Switch invoices to even rounding" if n == 3 else "Round invoices",
            [DEE],
            days,
        )
        if n < 6:
            shop.pr((ADA, CY, DEE)[n % 3], [f"search/index{n}.txt"], "Tune the index", days=days)
            web.pr(CY, {f"app/page{n}.py": f"import parser.rule{n}\n"}, "Add a page", days=days)
        else:
            for sam in SAMS:
                web.pr(sam, [f"app/style{n}.css"], "Restyle the page", days=days)
    shop.pr(DEE, ["docs/guide.md"], "Start a guide")
    return shop, web
