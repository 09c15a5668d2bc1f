"""Made-up columns of case keys: some that identify people, and some that do not."""

import hashlib
import uuid
from datetime import date, timedelta
from random import Random
from string import ascii_uppercase, digits

from stdnum import luhn, verhoeff
from stdnum.br import cpf
from stdnum.es import dni
from stdnum.gb import nhs
from stdnum.it import codicefiscale
from stdnum.nl import bsn

ROWS = 24
ID = "Patient ID"
_SURNAMES = (
    "Abernathy Balogun Castellanos Dimitriou Eriksen Fontaine Gallagher Hashemi Iwasaki Jovanovic Kaplan "
    "Lombardi Mbeki Novak Oconnell Petrov Quintero Rahman Schneider Tanaka Underwood Villanueva Walsh Yilmaz"
)
_GIVEN = (
    "Ingrid Tunde Pilar Nikos Bjorn Amelie Declan Farid Yumi Milica Noam Chiara Thabo Zdenek Aoife Oleg "
    "Marisol Nasrin Uwe Kenji Wendell Luz Brigid Emre"
)
_RUSSIAN = "Иванов Петрова Смирнов Кузнецова Попов Васильева Соколов Михайлова"


def _column(cell):
    """`cell` takes a source of chance and the row's number."""
    random = Random(1)
    return [cell(random, row) for row in range(ROWS)]


def _some(random, signs, count):
    return "".join(random.choices(signs, k=count))


def _number(random, count):
    return str(random.randrange(10 ** (count - 1), 10**count))


def _born(random, spelling):
    return (date(1935, 1, 1) + timedelta(random.randrange(22000))).strftime(spelling)


def _valid(scheme, make):
    return next(filter(scheme.is_valid, iter(make, None)))


def _initials(row):
    return _given(row)[0] + _surname(row)[0]


def _surname(row):
    return _SURNAMES.split()[row]


def _given(row):
    return _GIVEN.split()[row]


def _serial(_, row):
    return str(52001 + row)


def _tcga(random, _):
    return f"TCGA-{_some(random, ascii_uppercase, 2)}-{_some(random, digits, 4)}"


_IDENTIFYING = {
    "surname, given name": (ID, lambda r, n: f"{_surname(n)}, {_given(n)}"),
    "given name and surname": ("Subject ID", lambda r, n: f"{_given(n)} {_surname(n)}"),
    "surname": (ID, lambda r, n: _surname(n)),
    "surname in capitals": ("ID", lambda r, n: _surname(n).upper()),
    "names in lower case": (ID, lambda r, n: f"{_given(n)}.{_surname(n)}".lower()),
    "names run together": (ID, lambda r, n: f"{_given(n)}{_surname(n)}"),
    "surname and number": (ID, lambda r, n: f"{_surname(n).upper()}_{n + 1:02}"),
    "code and surname": ("Case ID", lambda r, n: f"P{n:03} {_surname(n)}"),
    "one name among codes": (ID, lambda r, n: "Mary Walsh" if n == 17 else f"P-{n:03}"),
    "Russian names": ("Пациент", lambda r, n: f"{_RUSSIAN.split()[n % 8]} {'АБВ'[n // 8]}.Н."),
    "Chinese names": ("患者", lambda r, n: "王李张刘陈杨赵黄"[n % 8] + ("秀英", "建国", "伟")[n // 8]),
    "Korean names": (ID, lambda r, n: "김이박최정강조윤"[n % 8] + ("민준", "서연", "영수")[n // 8]),
    "Hindi names": (ID, lambda r, n: f"{('राम', 'सीता', 'मोहन', 'गीता')[n % 4]} {n}"),
    "letter and six digits": (ID, lambda r, n: "H" + _number(r, 6)),
    "initials": (ID, lambda r, n: f"{_initials(n)[0]}.{_initials(n)[1]}."),
    "initials and number": (ID, lambda r, n: f"{n + 1:03}-{_initials(n)}"),
    "initials and ddmmyy": (ID, lambda r, n: _initials(n) + _born(r, "%d%m%y")),
    "initials and yyyymmdd": ("Subject", lambda r, n: f"{_initials(n)}_{_born(r, '%Y%m%d')}"),
    "initials and a dotted date": ("Pat.-Nr.", lambda r, n: f"{_initials(n)}-{_born(r, '%d.%m.%Y')}"),
    "initials and a named month": (ID, lambda r, n: _initials(n) + _born(r, "%d%b%Y").upper()),
    "sex and birth date": (ID, lambda r, n: "MF"[n % 2] + _born(r, "%m%d%Y")),
    "code and birth date": ("Study ID", lambda r, n: f"LUNG-{n:02}-{_born(r, '%Y-%m-%d')}"),
    "Swedish number": (ID, lambda r, n: f"{_born(r, '%y%m%d')}-{_number(r, 4)}"),
    "Danish number": ("ID", lambda r, n: _born(r, "%d%m%y") + _number(r, 4)),
    "Chinese number": ("编号", lambda r, n: f"110105{_born(r, '%Y%m%d')}{_number(r, 3)}X"),
    "Italian number": (
        "Codice paziente",
        lambda r, n: (
            (x := f"{_some(r, 'BCDFGLMNRST', 6)}54A{n + 1:02}H501") + codicefiscale.calc_check_digit(x)
        ),
    ),
    "NHS number": (ID, lambda r, n: _valid(nhs, lambda: f"{_number(r, 3)} {_number(r, 3)} {_number(r, 4)}")),
    "Dutch number": ("Patiëntnummer", lambda r, n: _valid(bsn, lambda: _number(r, 9))),
    "Spanish number": ("ID paciente", lambda r, n: (x := _number(r, 8)) + dni.calc_check_digit(x)),
    "Brazilian number": (
        "Código do paciente",
        lambda r, n: cpf.format(_valid(cpf, lambda: _number(r, 11))),
    ),
    "Indian number": (ID, lambda r, n: (x := "4" + _number(r, 10)) + verhoeff.calc_check_digit(x)),
    "Canadian numbers in a row": (ID, lambda r, n: (x := str(13069250 + n)) + luhn.calc_check_digit(x)),
    "US number": (ID, lambda r, n: f"{_number(r, 3)}-{_number(r, 2)}-{_number(r, 4)}"),
    "bare hospital number": (ID, lambda r, n: _number(r, 8)),
    "padded hospital number": ("PatID", lambda r, n: "000" + _number(r, 7)),
    "lettered hospital number": (ID, lambda r, n: "RX" + _number(r, 7)),
    "e-mail address": ("Participant ID", lambda r, n: f"user{n}@example.org"),
    **{
        header: (header, _serial)
        for header in (
            *("住院号", "病案号", "カルテ番号", "등록번호", "№ истории болезни", "Nº prontuário", "IPP"),
            *("N. cartella clinica", "Versichertennummer", "Nº historia", "Dosya no", "UR Number", "PESEL"),
        )
    },
}
_HARMLESS = {
    "P-001": (ID, lambda r, n: f"P-{n + 1:03}"),
    "P001": (ID, lambda r, n: f"P{n + 1:03}"),
    "row numbers": ("ID", lambda r, n: str(n + 1)),
    "padded numbers": ("Subject", lambda r, n: f"{n + 1:06}"),
    "numbers from 1001": ("record_id", lambda r, n: str(1001 + n)),
    "numbers from 100101": ("SUBJID", lambda r, n: str(100101 + n)),
    "numbers from ten million": (ID, lambda r, n: str(10_000_001 + n)),
    "numbers with gaps": (ID, lambda r, n: str(3 + n * 41 + r.randrange(30))),
    "four random digits": (ID, lambda r, n: _number(r, 4)),
    "five random digits": (ID, lambda r, n: _number(r, 5)),
    "eight random digits": ("subject_id", lambda r, n: "1" + _number(r, 7)),
    "site and number": ("SUBJID", lambda r, n: f"{101 + n // 4}{n % 4 + 1:03}"),
    "site-number": ("Subject ID", lambda r, n: f"{n // 6 + 1:02}-{n % 6 + 1:03}"),
    "site-site-number": ("Subject ID", lambda r, n: f"01-{n // 6 + 1:02}-{n % 6 + 1:02}"),
    "one from each site": ("SUBJID", lambda r, n: f"{r.randrange(1000, 9999)}{r.randrange(1, 9):04}"),
    "study-site-number": ("USUBJID", lambda r, n: f"ABC123-{701 + n // 5}-{1001 + n * 7}"),
    "year and number": ("Case No.", lambda r, n: f"{2015 + n // 6}-{n + 1:03}"),
    "year with number": (ID, lambda r, n: f"{2015 + n // 6}{n + 1:04}"),
    "TCGA": (ID, _tcga),
    "TCGA with letters": ("bcr_patient_barcode", lambda r, n: f"TCGA-A{n % 9}-A{_some(r, 'ABEKQ019', 3)}"),
    "TARGET": ("Case ID", lambda r, n: f"TARGET-10-PA{_some(r, ascii_uppercase, 4)}"),
    "CPTAC": ("case_id", lambda r, n: f"C3{'LN'[n % 2]}-{r.randrange(4000):05}"),
    "MSK": ("PATIENT_ID", lambda r, n: f"P-{r.randrange(60000):07}"),
    "GENIE": ("PATIENT_ID", lambda r, n: f"GENIE-{('DFCI', 'MSK', 'VICC')[n % 3]}-{r.randrange(9000):06}"),
    "ICGC": ("donor_id", lambda r, n: f"DO{_number(r, 6)}"),
    "GEO": ("ID", lambda r, n: f"GSM{1234567 + n}"),
    "GTEx": ("SUBJID", lambda r, n: f"GTEX-1{_some(r, ascii_uppercase + digits, 4)}"),
    "UUID": (ID, lambda r, n: str(uuid.UUID(int=r.getrandbits(128), version=4))),
    "UUID in capitals": ("case_uuid", lambda r, n: str(uuid.UUID(int=r.getrandbits(128))).upper()),
    "hash": ("pseudonym", lambda r, n: hashlib.sha256(bytes([n])).hexdigest()),
    "short hash": (ID, lambda r, n: hashlib.sha256(bytes([n])).hexdigest()[:8]),
    "random letters and digits": (ID, lambda r, n: _some(r, ascii_uppercase + digits, 8)),
    "Patient 1": ("Patient", lambda r, n: f"Patient {n + 1}"),
    "case and control": ("ID", lambda r, n: f"{('Case', 'Control')[n % 2]}_{n // 2 + 1}"),
    "cancer and number": (ID, lambda r, n: f"{('Lung', 'Breast', 'Colon', 'Liver')[n % 4]}-{n:02}"),
    "town and number": (ID, lambda r, n: f"{('Leeds', 'Utrecht')[n % 2]}-{n:02}"),
    "site letters and number": (ID, lambda r, n: f"{('MDA', 'UCL', 'NKI', 'JHU')[n % 4]}{n:03}"),
    "study name and number": (ID, lambda r, n: f"Aurora-{n:03}"),
    "family and member": ("Individual ID", lambda r, n: f"FAM{n // 3 + 1:03}_{'ABC'[n % 3]}"),
    "German header": ("Studien-Nr.", lambda r, n: f"S{n + 1:03}"),
    "Spanish header": ("Código paciente", lambda r, n: f"PAC-{n + 1:04}"),
    "French header": ("N° d'inclusion", lambda r, n: f"03-{n + 1:03}"),
    "Chinese header": ("患者编号", lambda r, n: f"病例{n + 1}"),
    "Japanese header": ("症例番号", lambda r, n: str(n + 1)),
    "Korean header": ("대상자번호", lambda r, n: f"R{n + 1:03}"),
    "Russian header": ("Код пациента", lambda r, n: f"П-{n + 1:03}"),
    "English header with number": ("Patient number", _serial),
    "screening number": ("Screening No", lambda r, n: f"SCR{n + 1:04}"),
}
IDENTIFYING = {name: (header, _column(cell)) for name, (header, cell) in _IDENTIFYING.items()}
HARMLESS = {name: (header, _column(cell)) for name, (header, cell) in _HARMLESS.items()}
