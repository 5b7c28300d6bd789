"""A made-up table of a kitchenware shop's orders, with errors of many kinds planted in it."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

ROWS = 4_000
FIRST_ID = 100_001

# City: country, currency and warehouse.
CITIES = {
    "Paris": ("France", "EUR", "Lille"),
    "Lyon": ("France", "EUR", "Lille"),
    "Marseille": ("France", "EUR", "Turin"),
    "Berlin": ("Germany", "EUR", "Leipzig"),
    "München": ("Germany", "EUR", "Leipzig"),
    "Hamburg": ("Germany", "EUR", "Leipzig"),
    "Milan": ("Italy", "EUR", "Turin"),
    "Rome": ("Italy", "EUR", "Turin"),
    "Zürich": ("Switzerland", "CHF", "Turin"),
    "Geneva": ("Switzerland", "CHF", "Turin"),
    "London": ("United Kingdom", "GBP", "Leeds"),
    "Glasgow": ("United Kingdom", "GBP", "Leeds"),
}
# Product: category, list price and kilograms.
PRODUCTS = {
    "Espresso cup": ("Tableware", 7.5, 0.15),
    "Dinner plate": ("Tableware", 14.0, 0.7),
    "Salad bowl": ("Tableware", 26.0, 1.1),
    "Paring knife": ("Knives", 19.0, 0.1),
    "Bread knife": ("Knives", 42.0, 0.25),
    "Chef's knife": ("Knives", 89.0, 0.3),
    "Frying pan": ("Cookware", 55.0, 1.4),
    "Stock pot": ("Cookware", 74.0, 2.6),
    "Dutch oven": ("Cookware", 165.0, 5.2),
    "Kettle": ("Appliances", 48.0, 1.2),
    "Coffee grinder": ("Appliances", 120.0, 2.1),
    "Stand mixer": ("Appliances", 390.0, 9.5),
}
CARRIERS = {"Lille": "Colis Nord", "Turin": "Alpina", "Leipzig": "Paketwerk", "Leeds": "Pennine Post"}


def clean_orders(rows: int = ROWS, seed: int = 0) -> list[dict]:
    draw = random.Random(seed)
    return [
        _order(draw, FIRST_ID + number, date(2025, 1, 1) + timedelta(number * 365 // rows)) for number in range(rows)
    ]


def _order(draw: random.Random, order_id: int, ordered: date) -> dict:
    city = draw.choices(list(CITIES), [9, 5, 3, 8, 5, 4, 5, 4, 3, 2, 9, 3])[0]
    product = draw.choices(list(PRODUCTS), [9, 8, 5, 6, 4, 6, 7, 4, 3, 6, 4, 2])[0]
    (country, currency, warehouse), (category, list_price, kilograms) = CITIES[city], PRODUCTS[product]
    quantity = draw.choices([1, 2, 3, 4, 6, 8], [3, 4, 2, 4, 3, 1] if category == "Tableware" else [14, 4, 2, 1, 0, 0])[
        0
    ]
    price = round(list_price * draw.uniform(0.85, 1.05), 2)
    return {
        "order_id": order_id,
        "invoice": f"INV-{ordered.year}-{order_id - FIRST_ID + 1:05}",
        "ordered_on": ordered,
        "shipped_on": ordered + timedelta(draw.choices([1, 2, 3, 4, 5, 7], [6, 8, 5, 3, 2, 1])[0]),
        "city": city,
        "country": country,
        "currency": currency,
        "warehouse": warehouse,
        "carrier": CARRIERS[warehouse],
        "product": product,
        "category": category,
        "quantity": quantity,
        "unit_price": price,
        "total": round(quantity * price, 2),
        "weight_kg": round(quantity * kilograms * draw.uniform(1.05, 1.2) + 0.2, 2),
        "note": _note(draw) if draw.random() < 0.3 else None,
    }


def _note(draw: random.Random) -> str:
    wish = draw.choice(["Please leave it with the neighbour at", "Ring twice, we are in flat", "Side entrance, door"])
    return f"{wish} {draw.randint(1, 240)}; somebody is at home after {draw.randint(9, 18)}:{draw.randrange(60):02}."


# The column, which orders to choose from, how many, and the wrong value.
ERRORS = [
    ("city", {"city": "Lyon"}, 3, lambda order: "Lyno"),
    ("product", {"product": "Frying pan"}, 1, lambda order: "Fryng pan"),
    ("country", {"city": "Milan"}, 1, lambda order: "Germany"),
    ("currency", {"city": "London"}, 1, lambda order: "EUR"),
    ("category", {"product": "Kettle"}, 1, lambda order: "Knives"),
    ("carrier", {"city": "Berlin"}, 1, lambda order: None),
    ("unit_price", {"product": "Salad bowl", "quantity": 2}, 1, lambda order: round(order["unit_price"] * 100, 2)),
    ("total", {"product": "Stock pot", "quantity": 2}, 1, lambda order: round(order["total"] + 90, 2)),
    ("weight_kg", {"product": "Dinner plate"}, 2, lambda order: round(order["weight_kg"] * 1000)),  # In grams.
    ("weight_kg", {"product": "Paring knife", "quantity": 1}, 1, lambda order: 9.4),  # Ordinary, but not for a knife.
    ("shipped_on", {}, 1, lambda order: order["ordered_on"] - timedelta(20)),
    ("ordered_on", {}, 1, lambda order: date(1900, 1, 1)),
    ("invoice", {}, 1, lambda order: order["invoice"].replace("-", "").lower()),
]


def plant_errors(orders: list[dict], seed: int = 0) -> set[tuple[int, str]]:
    """Spoil some orders, each in one cell. Gives the order_id and column of each."""
    draw, planted = random.Random(seed), {}
    for column, like, count, spoil in ERRORS:
        fitting = [order for order in orders if like.items() <= order.items() and order["order_id"] not in planted]
        for order in draw.sample(fitting, count):
            order[column] = spoil(order)
            planted[order["order_id"]] = column
    return set(planted.items())


def write_orders(path: Path, rows: int = ROWS) -> set[tuple[int, str]]:
    orders = clean_orders(rows)
    planted = plant_errors(orders)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(orders[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(orders)
    return planted
