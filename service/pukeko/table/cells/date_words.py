"""The names of months, weekdays and eras, in lower case."""

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier janv enero gennaio janeiro januari",
    "february februar février fevrier févr fevr febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet juil julio luglio julho",
    "august août aout agosto augustus",
    "september sept septembre septiembre setiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling not in ("jui", "mae", "maa")
}
# Short months that codes also start with, as in SET-2001 and Gen 2 20.
MONTHS_LIKE_CODES = ("gen", "mag", "set", "out")

WEEKDAY = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo"
    r"|(?:lune|marte|mercole|giove|vener)dì|sabato|domenica"
    r"|(?:segunda|terça|quarta|quinta|sexta)(?:-feira)?"
    r"|(?:maan|dins|woens|donder|vrij|zater|zon)dag"
)
# In China, Japan and Korea it follows the date.
WEEKDAY_AFTER = r"\([月火水木金土日월화수목금토일]\)|(?:星期|周|週)\w|\w曜日|\w요일"

# The year before the first of each Japanese era.
ERAS = {"昭和": 1925, "平成": 1988, "令和": 2018}
