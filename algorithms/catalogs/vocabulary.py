"""The words in which agencies and laboratories name their columns. Accents do not matter.

For each meaning: the words that name it, the words that name it only if the rest of the name is
understood, and the words that may stand beside either.
"""

_DEGREES = (
    "deg degree degrees dd dec decimal grados gradi graus grad derece 度 град n s e w station"
)
_LENGTH = "km kilometres kilometers m metres meters metros ft feet 千米 公里 км м"
_GRID = f"{_LENGTH} utm nztm mga bng gk lv zone grid point pos map proj local gda"
_SCALES = "mw mww mwc mwb mwr mwp ml mlv mlh mlhc mlnz mla mb mblg mj mjma"

MEANINGS = {
    "longitude": (
        "longitude longitud longitudine longitute long lon lng dlong boylam bujur lengd lange "
        "laenge dlugosc долгота μηκος 経度 经度 經度 东经 東経 경도 طول",
        "evlo", f"{_DEGREES} east west x",
    ),
    "latitude": (
        "latitude latitud latitudine lattitude lat dlat enlem lintang breidd breite szerokosc "
        "широта πλατος 緯度 纬度 北纬 北緯 위도 عرض",
        "evla", f"{_DEGREES} north south y",
    ),
    "easting": ("easting eastings rechtswert", "east este leste est ost me e utme", f"{_GRID} x"),
    "northing": ("northing northings hochwert", "north norte nord mn n utmn", f"{_GRID} y"),
    "x": ("", "x", _GRID),
    "y": ("", "y", _GRID),
    "wkt": ("", "wkt geometry geom", "the"),
    "depth": (
        "depth dep tvd tvdss tiefe herdtiefe profondeur profondita profundidad profundidade prof "
        "derinlik kedalaman dypi djup dybde diepte syvyys hloubka glebokosc adancime глубина "
        "βαθος 深さ 深度 깊이 عمق",
        "evdp der", f"{_LENGTH} below msl bsl sea level z",
    ),
    "time": (
        "time date datetime timestamp otime fecha hora tiempo datum zeit uhrzeit herdzeit heure "
        "tarih tarihi saat zaman zamani tanggal waktu tijd dags timi czas время дата ημερομηνια "
        "ωρα 時刻 时刻 時間 时间 日時 日期 日付 発生日 年月日 시각 일시 날짜 تاریخ زمان",
        "ot utc gmt epoch t data ora tempo tgl jam decyear decyr",
        "ut iso string str and z local locale unix ms s sec seconds",
    ),
    "year": ("", "year yr yyyy yy iyr ano anio anno annee jahr yil tahun год 年 년", "utc ad"),
    "month": ("", "month mon mo mm mes mese mois monat ay bulan месяц 月 월", "utc"),
    "day": ("", "day dy dd da dia giorno jour tag gun hari день 日 일", "utc"),
    "hour": ("", "hour hours hr hh ho h hora ora heure stunde saat час 時 时 시", "utc"),
    "minute": ("", "minute minutes min mi mn mm minuto dakika минута 分 분", "utc"),
    "second": ("", "second seconds sec secs ss sc se s seg segundo sekunde saniye 秒 초", "utc"),
    "magnitude": (
        "magnitude magnitud magnitudo mag magn buyukluk magnitudine магнитуда μεγεθος "
        f"マグニチュード 震级 震級 規模 规模 규모 بزرگی {_SCALES}",
        "m xm ms md", "local moment richter",
    ),
    "id": ("", "id evid unid cuspid evento", "public"),
    "type": ("", "type tipo tip typ et etype evtype", ""),
}  # fmt: skip

# These mark a magnitude on one scale, where a catalog may have a column for each.
SCALES = f"{_SCALES} ms md local moment"
# Of two names that fit, the one with such a word is taken.
PREFERRED = "utc gmt ut pref preferred def event ev public wgs"
# These may stand in any name.
NEUTRAL = (
    f"{PREFERRED} origin orig origine origen olus eq earthquake quake epicentre epicenter "
    "epicentral hypo hypocentre hypocenter hypocentral focal gps coord coordinate coordenada "
    "evento collar sample site value in of the de del r gda nad etrs agd ed nzgd sirgas jgd "
    "地震 の 発生 发震 發震 震源 震央 震中 발생 진원"
)
# A name with such a word is about the quantity, and does not hold it.
DERIVED = (
    "error errors err er erro errore unc uncertainty sigma sig std sd stdev dev fehler hata 誤差 "
    "误差 res residual rms diff delta ratio count num nr nst sta station stations source src "
    "author auth agency method flag fix fixed quality qual status unit units min max minimum "
    "maximum from end updated update modified modification created creation load corte since "
    "elapsed duration travel arrival pick susc sus susceptibility nt ppm ppb pct dist distance "
    "dmin offset gap phases completeness main parent cluster old analysis analysed analyzed "
    "volume vol mg ug ng"
)
