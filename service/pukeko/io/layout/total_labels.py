"""The words that label a row of totals, in the common European languages."""

import re
import unicodedata
from dataclasses import dataclass


def _plain(word: str) -> str:
    """Casefold a word and strip its accents, which text in capitals often lacks."""
    word = word.casefold()
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


# No customer, party or product has one of these for a name.
_ONLY_TOTALS = _plain(
    "grand totals?|sub[- ]?tota(l|ls|le|al)|gesamt(ergebnis|summe|betrag)|(zwischen|end)summe"
    "|teilergebnis|insgesamt|total (général|general|geral)|sous-total|totale (complessivo|generale)"
    "|eindtotaal|suma (końcowa|całkowita|total)|celkový součet|mezisoučet|végösszeg|részösszeg"
    "|kaikki yhteensä|välisumma|(total|del)summa|hovedtotal|общий итог|итого|genel toplam"
    "|ara toplam|γενικό (άθροισμα|σύνολο)"
)
_SUMS = _plain(
    "totals?|totale|totali|totales|totaal|totalt|totaux|sum|summe|summa|suma|somme|somma|soma|som"
    "|gesamt|zusammen|ergebnis|overall|razem|ogółem|łącznie|celkem|součet|spolu|celkom|összesen"
    "|yhteensä|i ?alt|sammanlagt|samtals|итог|всего|сумма|всього|усього|разом|общо|укупно|ukupno"
    "|skupaj|kokku|kopā|iš viso|toplam|σύνολο|σύνολα|合計|合计|总计|小計|小计"
)
_MEANS = _plain(
    "average|avg|mean|mittelwert|durchschnitt|moyenne|media|promedio|gemiddelde?|średnia|průměr"
    "|átlag|keskiarvo|medelvärde|gennemsnit|среднее|ortalama|μέσος όρος"
)
_LABEL = re.compile(rf"\b(?:(?P<sure>{_ONLY_TOTALS})|{_SUMS}|(?P<mean>{_MEANS}))\b")
_STATISTIC = re.compile(
    r"((total|row|record) )?(n|count|rows|records|lines|entries|cases|observations|zeilen|lignes)"
    r"|(number of|no\.? of|anzahl|nombre d[e']|numero d[ei]) ?\w*|aantal|filas|righe"
    r"|(min|max)(imum|imo|\.)?|median[ae]?|mode|range|variance|sd|std\.? ?(dev)?|stdev"
    r"|standard deviation|missing|columns|respondents|responses|participants|sample size"
)
_MAX_LABEL_LENGTH = 60


@dataclass(frozen=True)
class TotalLabel:
    """A cell that labels a row of totals.

    is_whole: the cell says nothing else, as "Total" but not "Total North" or "Total Recall".
    is_sure: it cannot be the name of a record.
    """

    is_whole: bool
    is_sure: bool
    is_mean: bool


def total_label(cell: str) -> TotalLabel | None:
    """Return the kind of total that a cell labels, or None."""
    if len(cell) > _MAX_LABEL_LENGTH or (cell.isascii() and cell.lower() == cell.upper()):
        return None
    word = _plain(cell)
    found = _LABEL.search(word)
    if found is None:
        return None
    before, after = word[: found.start()], word[found.end() :]
    is_first, is_last = not re.search(r"\w", before), not re.search(r"\w", after)
    if not (is_first or is_last):
        return None
    is_whole = is_first and (is_last or after.lstrip().startswith("("))
    is_sure = bool(found["sure"]) or (is_whole and word.endswith(":"))
    return TotalLabel(is_whole, is_sure, bool(found["mean"]))


def names_statistic(cell: str) -> bool:
    """Whether a cell names a summary statistic, as "Rows", "Median" and "Total" do."""
    label = total_label(cell)
    return bool(label and label.is_whole) or _STATISTIC.fullmatch(_plain(cell)) is not None
