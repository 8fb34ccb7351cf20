import io
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from support import hmmsweep, model_of

import sweep

RICH = model_of("ACGT", [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.49, 0.01, 0.01, 0.49], [0.01, 0.49, 0.49, 0.01]])
LAMBDA_BOUNDARIES = [176, 22_499, 31_224, 33_186, 38_365, 46_493]
BOUNDARY_TOLERANCE = 30  # bases
AWKWARD = ["#1", "tracking", "Browser", "chrom", "visibility", ">a", "!a", "é", "a b", "a\tb", "=1+1", "@a", '"a', "-a"]
PLAIN = ["gi|9626243|ref|NC_001416.1|", "chromosome1", "-1", "50%", "a#"]
needs_bedtools = pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not installed")


def rows(frame):
    return [tuple(row) for row in frame.to_numpy().tolist()]


def written(path, content):
    path.write_text(content, encoding="utf-8")
    return path


def bedtools(*arguments):
    done = subprocess.run(["bedtools", *map(str, arguments)], capture_output=True, text=True, check=True)
    return [line.split("\t") for line in done.stdout.splitlines()]


@pytest.fixture
def model_file(tmp_path):
    return sweep.Model.from_dict(RICH).save(tmp_path / "model.json")


@pytest.mark.parametrize("spaces", ["symbol", "drop"])
def test_segments_are_the_runs_of_the_decoded_table(spaces):
    rng = np.random.default_rng(0)
    sequences = [[*rng.choice([*"ACGT ", None], length), "A"] for length in (300, 0, 40)]
    model, unknown = RICH | {"spaces": spaces}, "skip" if spaces == "symbol" else None
    table = sweep.decode(model, sequences, unknown=unknown)
    keys = table[["sequence", "state"]]
    runs = table.groupby((keys != keys.shift()).any(axis=1).cumsum())
    expected = [(run.sequence.iloc[0], run.position.min(), run.position.max(), run.state.iloc[0]) for _, run in runs]
    found = sweep.decode(model, sequences, unknown=unknown, segments=True)
    assert list(found) == ["sequence", "start", "end", "state"]
    assert rows(found) == expected
    bed = sweep.decode(model, sequences, unknown=unknown, bed=True)
    assert list(bed) == ["chrom", "start", "end", "name"]
    assert rows(bed) == [(name, start - 1, end, state) for name, start, end, state in expected]


def test_unobserved_bases_count_and_alignment_gaps_do_not(tmp_path):
    path = written(tmp_path / "x.fa", ">one\nNNAT-A\nTNNA--GCGCNN\n>empty\n---\n>two\nGCGC\n")
    assert rows(sweep.decode(RICH, path, segments=True)) == [("one", 1, 9, 0), ("one", 10, 13, 1), ("two", 1, 4, 1)]
    broken = sweep.decode(RICH, path, segments=True, gaps="break")
    assert rows(broken) == [("one", 3, 6, 0), ("one", 9, 9, 0), ("one", 10, 13, 1), ("two", 1, 4, 1)]
    aligned = sweep.decode(RICH, written(path, ">one\n-AT-AT--TGCG-C\n"), segments=True, missing="N,-")
    assert rows(aligned) == [("one", 1, 9, 0), ("one", 10, 14, 1)]


@pytest.mark.parametrize(
    ("spaces", "expected"), [("drop", [(1, 5), (7, 9)]), ("break", [(1, 2), (4, 5), (7, 9)])], ids=["drop", "break"]
)
def test_a_run_spans_a_dropped_space_and_ends_at_a_break(spaces, expected):
    found = sweep.decode(RICH | {"spaces": spaces}, list("AT TA GCG"), segments=True)
    assert rows(found[["start", "end"]]) == expected


def test_a_model_with_names_names_its_segments():
    model, bases = RICH | {"names": ["AT rich", "tracked"]}, list("ATATGCGC")
    assert rows(sweep.decode(model, bases, segments=True)) == [(1, 1, 4, 0, "AT rich"), (1, 5, 8, 1, "tracked")]
    assert rows(sweep.decode(model, bases, bed=True)) == [(1, 0, 4, "AT rich"), (1, 4, 8, "tracked")]


def test_only_names_that_bed_cannot_hold_are_encoded():
    log = pd.DataFrame({"id": AWKWARD + PLAIN, "base": "A"})
    with pytest.warns(UserWarning, match=rf"{len(AWKWARD)} names .* '#1' is written %231"):
        names = list(sweep.decode(RICH, log, column="base", by="id", bed=True)["chrom"])
    assert list(map(unquote, names)) == AWKWARD + PLAIN
    assert [name for name in names if name in AWKWARD + PLAIN] == PLAIN


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bed": True}, "2 sequences are named x"),
        ({"bed": True, "glyphs": "AT", "unknown": "skip"}, "--glyphs joins them; use --segments"),
        ({"bed": True, "segments": True}, "--segments and --bed give different tables"),
        ({"posterior": True, "segments": True}, "--posterior and --segments give different tables"),
        ({"segments": "yes"}, "--segments must be true or false"),
    ],
)
def test_what_has_no_meaning_is_refused(tmp_path, options, message):
    with pytest.raises(sweep.SweepError, match=message):
        sweep.decode(RICH, written(tmp_path / "x.fa", ">x\nATGC\n>x\nGC\n"), **options)


def test_piped_segments_are_text_to_a_spreadsheet(tmp_path, model_file):
    path = written(tmp_path / "x.fa", ">=1+1\nATATGCGC\n")
    printed = hmmsweep("decode", model_file, path, "--segments").stdout
    assert printed == "sequence\tstart\tend\tstate\n'=1+1\t1\t4\t0\n'=1+1\t5\t8\t1\n"


@needs_bedtools
def test_bedtools_reads_every_row_whatever_its_name(tmp_path, model_file):
    pd.DataFrame({"id": AWKWARD + PLAIN, "base": "A"}).to_parquet(path := tmp_path / "log.parquet")
    done = hmmsweep("decode", model_file, path, "--column", "base", "--by", "id", "--bed")
    assert "percent-encoded" in done.stderr
    for at, line in enumerate(done.stdout.splitlines(keepends=True)):  # a header is looked for in the first lines
        bed = written(tmp_path / f"{at}.bed", line)
        assert bedtools("sort", "-i", bed) == bedtools("intersect", "-a", bed, "-b", bed) == [line.split()]
    assert at + 1 == len(AWKWARD + PLAIN)


@needs_bedtools
def test_bedtools_cuts_the_segments_out_of_the_fasta_file(tmp_path, model_file):
    path = written(tmp_path / "x.fa", ">chr1 the first\nNNATAT\nANTGCG\nCGatat\n>chr2\nGGCC\n")
    bed = written(tmp_path / "x.bed", hmmsweep("decode", model_file, path, "--bed").stdout)
    cut = bedtools("getfasta", "-fi", path, "-bed", bed, "-tab", "-nameOnly")
    assert cut == [["0", "NNATATANT"], ["1", "GCGCG"], ["0", "atat"], ["1", "GGCC"]]


@needs_bedtools
def test_lambda_has_seven_segments(corpora, tmp_path):
    genome = corpora / "lambda_virus.fa"
    printed = hmmsweep("decode", sweep.fit(genome, 2).save(tmp_path / "m.json"), genome, "--bed").stdout
    found = pd.read_csv(io.StringIO(printed), sep="\t", names=["chrom", "start", "end", "name"])
    assert list(found["start"][1:]) == pytest.approx(LAMBDA_BOUNDARIES, abs=BOUNDARY_TOLERANCE)
    assert bedtools("merge", "-i", written(tmp_path / "x.bed", printed)) == [[PLAIN[0], "0", "48502"]]
