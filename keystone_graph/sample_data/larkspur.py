"""Larkspur, the made-up grocery delivery company of the demo. Nobody in it is real."""

from typing import Any

from keystone_graph.sample_data import larkspur_documents as written
from keystone_graph.sample_data.company import Company, SampleArea, SamplePerson, Shape

PEOPLE = [
    SamplePerson("priya", "Priya Raman"),
    SamplePerson("marcus", "Marcus Oyelaran"),
    SamplePerson("elena", "Elena Vasquez", joined=700),
    SamplePerson("jonas", "Jonas Lindqvist", joined=520),
    SamplePerson("amara", "Amara Diallo", joined=330),
    SamplePerson("tomas", "Tomás Ferreira", left=230),
    SamplePerson("wei", "Wei Zhang"),
    SamplePerson("hannah", "Hannah Brandt"),
    SamplePerson("kofi", "Kofi Mensah", joined=820),
    SamplePerson("yuki", "Yuki Tanabe", joined=600),
    SamplePerson("noor", "Noor Haddad", joined=150),
    SamplePerson("greg", "Greg Sutherland", left=480),
    SamplePerson("sofia", "Sofia Marchetti"),
    SamplePerson("dmitri", "Dmitri Volkov"),
    SamplePerson("leila", "Leila Farahani", joined=760),
    SamplePerson("owen", "Owen Gallagher", joined=410),
    SamplePerson("ines", "Inès Moreau", left=260),
    SamplePerson("ravi", "Ravi Menon", joined=90),
    SamplePerson("chloe", "Chloe Bennett"),
    SamplePerson("mateo", "Mateo Quiroga"),
    SamplePerson("aisha", "Aisha Karimi", joined=880),
    SamplePerson("ben", "Ben Whitlock", joined=560),
    SamplePerson("mei", "Mei Huang", joined=280),
    SamplePerson("lars", "Lars Eriksen", left=620),
    SamplePerson("zoe", "Zoë Papadakis", joined=60),
    SamplePerson("sam", "Sam Okonkwo"),
    SamplePerson("freya", "Freya Nilsen", joined=900),
    SamplePerson("diego", "Diego Arriaga", joined=450),
    SamplePerson("nadia", "Nadia Petrenko", joined=200),
    SamplePerson("colin", "Colin Ashby", left=147),
]


def _area(id_: str, subjects: str, crew: str, uses: str = "", **rest: Any) -> SampleArea:
    repo, folder = id_.split(":")
    work = {login: float(part) for login, part in map(str.split, crew.split(","))}
    about = tuple(subjects.split(", "))
    return SampleArea(repo, folder, about, work, uses=tuple(uses.split()), **rest)


AREAS = [
    _area(
        "payments:ledger",
        "journal entries, balance snapshots, currency rounding, period close, account holds",
        "priya 44, tomas 9, marcus 1.8, elena 1.2",
        "platform:idempotency platform:storage",
        busy=3.2,
        reviewed=0.4,
    ),
    _area(
        "payments:reconcile",
        "bank statements, unmatched transfers, nightly matching, fee reports",
        "priya 40, tomas 10, jonas 2.5, amara 1",
        "payments:ledger payments:settlement",
        busy=2,
        reviewed=0.5,
    ),
    _area(
        "payments:settlement",
        "store payouts, courier tips, payout batches, cut-off times, SEPA files",
        "priya 20, elena 3, jonas 2, tomas 3",
        "payments:ledger platform:queue",
        busy=2.4,
        moved=("payouts", 420),
        documents=written.SETTLEMENT,
    ),
    _area(
        "payments:cards",
        "card tokens, 3-D Secure, declined payments, gateway webhooks",
        "marcus 6, elena 5, amara 4, jonas 2, priya 1",
        "payments:ledger platform:idempotency",
        busy=2,
        documents=written.CARDS,
    ),
    _area(
        "payments:refunds",
        "partial refunds, store credit, chargebacks, refund limits",
        "elena 5, jonas 5, amara 4, marcus 3, priya 1",
        "payments:ledger payments:cards",
        busy=1.5,
    ),
    _area(
        "payments:invoices",
        "VAT lines, invoice numbers, PDF receipts, credit notes",
        "jonas 5, amara 5, marcus 4, tomas 2",
        "payments:ledger",
    ),
    _area(
        "platform:idempotency",
        "request keys, replayed responses, key expiry, lock timeouts",
        "priya 18, wei 2.5, kofi 2, greg 2",
        "platform:storage",
        busy=1.6,
        documents=written.IDEMPOTENCY,
    ),
    _area(
        "platform:queue",
        "retry backoff, dead letters, consumer groups, message ordering",
        "wei 6, kofi 5, yuki 3, priya 3, noor 2, greg 2",
        "platform:storage platform:telemetry",
        busy=1.8,
    ),
    _area(
        "platform:auth",
        "session tokens, key rotation, OAuth scopes, login throttling",
        "hannah 16, yuki 2, noor 1.5, greg 2",
        "platform:storage",
        busy=1.4,
    ),
    _area(
        "platform:storage",
        "connection pools, schema migrations, read replicas, transactions",
        "wei 5, hannah 4, kofi 4, yuki 3, greg 2",
        "platform:telemetry",
        busy=1.6,
    ),
    _area(
        "platform:telemetry",
        "trace sampling, log redaction, latency histograms",
        "yuki 5, noor 5, kofi 3, hannah 3, sam 2",
    ),
    _area(
        "platform:flags",
        "gradual rollouts, kill switches, flag overrides",
        "kofi 4, noor 4, wei 3, chloe 2",
        "platform:storage",
        busy=0.7,
    ),
    _area(
        "dispatch:routing",
        "route batching, traffic estimates, bike routes, stop ordering",
        "sofia 14, leila 2.5, ravi 2, owen 1.5",
        "dispatch:geocoder platform:flags",
        busy=2.4,
        documents=written.ROUTING,
    ),
    _area(
        "dispatch:geocoder",
        "address parsing, postcode lookup, entrance pins",
        "ines 30, lars 5, owen 0.3, dmitri 0.2",
        "platform:storage",
        busy=1.6,
        reviewed=0.15,
        dormant=255,
    ),
    _area(
        "dispatch:couriers",
        "shift bidding, courier pay, location pings, onboarding checks",
        "dmitri 6, leila 5, owen 4, ravi 3, ines 2",
        "payments:settlement platform:auth platform:queue",
        busy=2,
    ),
    _area(
        "dispatch:slots",
        "delivery windows, slot capacity, holiday hours, surge fees",
        "leila 5, owen 5, dmitri 4, sofia 3",
        "dispatch:routing platform:flags",
        busy=1.5,
    ),
    _area(
        "dispatch:orders",
        "order states, substitutions, cancellations, picking lists",
        "dmitri 5, owen 4, sofia 3, ravi 3, marcus 2, lars 1",
        "payments:cards payments:refunds dispatch:slots platform:idempotency platform:queue",
        busy=2.2,
    ),
    _area(
        "storefront:src/checkout",
        "payment form, promo codes, tip picker, order summary",
        "chloe 6, aisha 5, ben 4, zoe 2, amara 1",
        "storefront:src/basket storefront:src/ui",
        busy=2.2,
        suffix=".ts",
    ),
    _area(
        "storefront:src/basket",
        "saved baskets, quantity limits, price totals",
        "aisha 5, mei 5, mateo 4, lars 2",
        "storefront:src/ui",
        busy=1.3,
        suffix=".ts",
    ),
    _area(
        "storefront:src/search",
        "autocomplete, dietary filters, typo tolerance, result ranking",
        "mateo 7, ben 5, mei 4, zoe 2",
        "storefront:src/ui",
        busy=1.6,
        suffix=".ts",
    ),
    _area(
        "storefront:src/account",
        "address book, order history, consent settings",
        "ben 5, mei 4, chloe 4, zoe 3",
        "storefront:src/ui",
        suffix=".ts",
    ),
    _area(
        "storefront:src/ui",
        "focus states, dark mode, date picker, toast messages",
        "chloe 5, mateo 4, aisha 4, mei 3, lars 2",
        busy=1.4,
        suffix=".ts",
    ),
    _area(
        "infra:clusters",
        "node pools, autoscaling, ingress rules, spot instances",
        "sam 6, freya 5, diego 4, nadia 3, colin 2",
        busy=1.6,
        suffix=".tf",
    ),
    _area(
        "infra:databases",
        "backup schedules, failover, parameter groups",
        "freya 6, diego 4, sam 3, wei 2, colin 3",
        suffix=".tf",
        documents=written.DATABASES,
    ),
    _area(
        "infra:alerts",
        "paging rules, error budgets, uptime probes",
        "diego 5, nadia 5, sam 3, yuki 2",
        busy=0.9,
        suffix=".tf",
    ),
    _area(
        "infra:ci",
        "build caches, canary deploys, release tags",
        "colin 24, sam 1.5, nadia 1.5, freya 1",
        reviewed=0.6,
        dormant=120,
        suffix=".yml",
    ),
]

LARKSPUR = Company(
    {person.login: person for person in PEOPLE},
    {area.id: area for area in AREAS},
    written.CODEOWNERS,
)
DEMO = Shape(len(LARKSPUR.repos), len(PEOPLE), len(AREAS), prs=2400, days=1100)
