"""Known domains: countries, states, currencies, postcodes, phones, e-mail addresses, URLs and codes with a check digit.

A column is taken for one if most of its values are valid. The lists and algorithms are those of pycountry, phonenumbers
and python-stdnum, which are imported only for a column that looks the part, and which use no network.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Ints, to_bools
from sqlad.text.gaps import stands_for_null
from sqlad.text.patterns import matches

EMAIL = r"^[^@ ]+@[^@ ,]+\.[^@ ,.]+$"
_PROBED_VALUES = 100
"""More tell a domain more surely, and cost time."""
_VALID_IF_NAMED, _VALID_IF_NOT = 0.55, 0.85
"""The share of rows that must be valid. Lower puts up with more errors, and takes other codes for the domain's."""
_FEWEST_VALUES = 8
"""The valid values that show a domain where the column's name does not. Fewer are valid by chance."""
_INFORMAL_COUNTRIES = {"russia": "RU", "turkey": "TR", "uk": "GB", "uae": "AE", "macau": "MO"}
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), "yes") | dict.fromkeys(("no", "n", "false", "0"), "no")


@dataclass(frozen=True)
class KnownDomain:
    tag: str
    """What a model stores."""
    member: str
    """As in "is not a country code"."""
    names: str
    """A pattern for the lower-case names of such columns."""
    looks: str
    """A pattern that every valid value matches."""
    check: Callable[[str], bool] | None = None
    needs_name: bool = False
    """Other things look the same."""
    listed: Callable[[], frozenset[str]] | None = None
    """The valid values, if they can be listed. Lists lack informal members, such as 'Holland'."""
    clue: str = ""
    """A pattern that some value of nearly every such column matches. It saves loading a list for other columns."""
    members: Callable[[], Mapping[str, str]] | None = None
    """For each `bare` name or code, the one member that it stands for."""

    @property
    def is_of_names(self) -> bool:
        return self.tag.endswith("_name")

    @property
    def is_national(self) -> bool:
        """A column of them may also hold other countries' forms."""
        return self.tag.startswith(("postcode", "phone"))

    def valid(self, text: pa.StringArray) -> Bools:
        """False for NULL. Each distinct value is checked once."""
        check = self.check
        if listed := self.listed:
            check = lambda value: bare(value) in listed()  # noqa: E731
        if not check:
            return matches(text, self.looks)
        encoded = text.dictionary_encode()
        valid = matches(encoded.dictionary, self.looks)
        valid[valid] = [check(value) for value in encoded.dictionary.filter(valid).to_pylist()]
        return to_bools(pa.array(valid).take(encoded.indices))


def bare(name: str) -> str:
    """Its letters, without case or accents.

    >>> bare("Côte d'Ivoire"), bare("Trinidad & Tobago")
    ('cotedivoire', 'trinidadandtobago')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.replace("&", "and")).casefold())


def words_of(name: str) -> str:
    """
    >>> words_of("homePhone_2")
    'home phone'
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name).lower().strip()


def known_domain_of(name: str, distinct: pa.StringArray, counts: Ints) -> KnownDomain | None:
    """Of a column with these values, each in so many rows."""
    filled = np.flatnonzero(~stands_for_null(distinct))
    # Ties are broken at random, since a sorted column starts with values that are all alike.
    probed = np.random.default_rng(0).permutation(filled)
    probed = probed[np.argsort(-counts[probed], kind="stable")[:_PROBED_VALUES]]
    text, shares = distinct.take(probed), counts[probed] / max(counts[probed].sum(), 1)
    values, name = text.to_pylist(), words_of(name)
    best, best_share = None, 0.0
    for domain in DOMAINS.values():
        is_named = bool(re.search(domain.names, name))
        needed = _VALID_IF_NAMED if is_named else _VALID_IF_NOT
        # Of several countries, the one that allows most lengths would always fit best.
        is_settled = best_share == 1 or (best and best.is_national and domain.is_national)
        if is_settled or not (is_named or (len(values) >= _FEWEST_VALUES and not domain.needs_name)):
            continue
        # Python's patterns are compiled once, and Arrow's at each call.
        looks = re.compile(domain.looks).search
        if not values or not any(map(looks, values[:_FEWEST_VALUES])):
            continue
        if shares @ [bool(looks(value)) for value in values] < needed or not re.search(domain.clue, "\n".join(values)):
            continue
        valid = domain.valid(text)
        # One common value may have a right check digit by chance.
        share = round(float(min(shares @ valid, valid.mean() if domain.check else 1)), 6)
        if share >= needed and share > best_share and (valid.sum() >= _FEWEST_VALUES or (is_named and domain.listed)):
            best, best_share = domain, share
    return best


@cache
def _countries(*fields: str) -> frozenset[str]:
    countries = [*import_module("pycountry").countries, *import_module("pycountry").historic_countries]
    names = (getattr(country, field, "") for country in countries for field in fields)
    # 'Korea, Republic of' is also written 'Korea'.
    return frozenset(bare(form) for name in names if name for form in (name, re.split("[,(]", name)[0]))


@cache
def _country_names() -> frozenset[str]:
    return _countries("name", "common_name", "official_name") | {"usa", "us", *_INFORMAL_COUNTRIES}


@cache
def _country_codes() -> frozenset[str]:
    """With those that ISO 3166 reserves, and that are in wide use."""
    return _countries("alpha_2") | {"uk", "eu", "el", "xk"}


@cache
def _countries_by_name() -> dict[str, str]:
    fields = "name", "common_name", "official_name", "alpha_2", "alpha_3"
    names = ((getattr(each, field, ""), each) for each in import_module("pycountry").countries for field in fields)
    return {bare(name): country.alpha_2 for name, country in names if name} | _INFORMAL_COUNTRIES


@cache
def _states_by_name() -> dict[str, str]:
    return {bare(name): state.code for state in _states_of(("US", "CA")) for name in (state.name, state.code[3:])}


def _states_of(countries: tuple[str, ...]) -> Iterator[Any]:
    return (state for code in countries for state in import_module("pycountry").subdivisions.get(country_code=code))


@cache
def _currencies() -> frozenset[str]:
    return frozenset(bare(currency.alpha_3) for currency in import_module("pycountry").currencies)


@cache
def _states(countries: tuple[str, ...], field: str) -> frozenset[str]:
    states = _states_of(countries)
    # The US post also has codes for the armed forces and the associated states.
    postal = ("aa", "ae", "ap", "fm", "mh", "pw") if "US" in countries and field == "code" else ()
    return frozenset({*postal, *(bare(re.sub("^[A-Z]{2}-", "", getattr(state, field))) for state in states)})


def _has_check_digit(module: str, value: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(value))


def _is_phone(region: str | None, value: str) -> bool:
    """By its length alone, since new area codes come all the time. So only its first digits matter."""
    digits = re.sub(r"[^\d+]", "", re.split("[xXeE#]", value)[0])
    return _has_a_phones_length(region, digits[:4] + "5" * len(digits[4:]))


@cache
def _has_a_phones_length(region: str | None, digits: str) -> bool:
    phones = import_module("phonenumbers")
    try:
        number = phones.parse(digits, region)
    except phones.NumberParseException:
        return False
    return bool(phones.is_possible_number_with_reason(number) == phones.ValidationResult.IS_POSSIBLE)


def _domains() -> Iterator[KnownDomain]:
    """Of two that fit a column as well, the first is taken."""
    two, three, words = "^[A-Z]{2}$", "^[A-Z]{3}$", r"^[^\d]{2,60}$"
    state, country = r"state|province|\b(st|uf)\b", r"country|nation|\biso"
    for countries, where in (("US", "CA"), "the US or Canada"), (("AU",), "Australia"), (("BR",), "Brazil"):
        codes, is_rare = partial(_states, countries, "code"), "US" not in countries
        member = f"the code of a state of {where}"
        yield KnownDomain(f"state_{countries[0]}", member, state, "^[A-Z]{2,3}$", None, is_rare, codes)
    names: Callable[[], frozenset[str]]
    names, clue = partial(_states, ("US", "CA"), "name"), "(?i)california|texas|new york|ohio|florida|ontario|dakota"
    member = "a state of the US or Canada"
    yield KnownDomain("state_name", member, state, words, listed=names, clue=clue, members=_states_by_name)
    yield KnownDomain("country_2", "a country code", country, two, listed=_country_codes)
    yield KnownDomain("country_3", "a country code", country, three, listed=partial(_countries, "alpha_3"))
    clue = "(?i)france|germany|china|india|canada|japan|brazil|australia|united|mexico|nigeria|kenya|spain|sweden|stan"
    names, members = _country_names, _countries_by_name
    yield KnownDomain("country_name", "a country", country, words, listed=names, clue=clue, members=members)
    names, clue = cache(partial(frozenset, _ANSWERS)), "(?im)^(yes|no|true|false)$"
    yield KnownDomain("answer_name", "yes or no", "", "^.{1,5}$", listed=names, clue=clue, members=lambda: _ANSWERS)
    yield KnownDomain("currency", "a currency code", r"curr|\bccy\b", three, listed=_currencies)
    yield KnownDomain("email", "an e-mail address", "mail", r"^[^@\s,;]+@([^@\s,;.]+\.)+[^@\s,;.]{2,}$")
    url = r"(?i)^((https?|ftp)://)?[^\s/:@.,]+(\.[^\s/:@.,]+)+(:\d+)?([/?#].*)?$"
    yield KnownDomain("url", "a web address", r"url|link|web ?site", url, clue=r"(?i)https?://|www\.", needs_name=True)
    for tag, member, looks in (
        ("US", "a ZIP code", r"^\d{5}([- ]?\d{4})?$"),
        ("GB", "a British postcode", r"^[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}$"),
        ("CA", "a Canadian postal code", r"^[A-Z]\d[A-Z] ?\d[A-Z]\d$"),
        ("NL", "a Dutch postcode", r"^[1-9]\d{3} ?[A-Z]{2}$"),
    ):
        yield KnownDomain(f"postcode_{tag}", member, "zip" if tag == "US" else "post|zip", looks, needs_name=True)
    phone = r"^\(?\+?[\d ().\-/]{6,24}(([xX#]|[eE]xt\.?) ?\d+)?$"
    for region in "US", "GB", "AU", "IN", "DE", None:
        check, names_ = partial(_is_phone, region), r"phone|fax|mobile|\b(tel|cell)\b"
        looks = phone if region else phone.replace(r"\+?", r"\+")
        yield KnownDomain(f"phone_{region or 'international'}", "a phone number", names_, looks, check, bool(region))
    for module, member, looks in (
        ("iban", "an IBAN", r"^[A-Z]{2}\d\d[A-Z\d ]{11,38}$"),
        ("isin", "an ISIN", r"^[A-Z]{2}[A-Z\d]{9}\d$"),
        ("cusip", "a CUSIP", r"^\d{3}[A-Z\d]{5}\d$"),
        ("lei", "an LEI", r"^[A-Z\d]{18}\d\d$"),
        ("isbn", "an ISBN", r"^(97[89]-?)?(\d-?){9}[\dX]$"),
        ("issn", "an ISSN", r"^\d{4}-?\d{3}[\dX]$"),
        ("ean", "an EAN or UPC", r"^(\d{8}|\d{12,14})$"),
        ("us.rtn", "a routing number", r"^\d{9}$"),
        ("br.cpf", "a CPF", r"^\d{3}\.\d{3}\.\d{3}-\d\d$"),
        ("luhn", "a number with Luhn's check digit", r"^\d{9,19}$"),
    ):
        # A check digit holds by chance in a tenth of the values at most, so it needs no name to speak for it.
        yield KnownDomain(module, member, "", looks, partial(_has_check_digit, module))


DOMAINS = {domain.tag: domain for domain in _domains()}
