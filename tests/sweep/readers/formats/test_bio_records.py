"""DNA and proteins, in each format that they come in."""

import bz2
import gzip
import io
import lzma

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from support import strings

from models.errors import SweepError
from sweep import limits
from sweep.readers.formats.all_formats import READERS
from sweep.readers.reading import FORMATS, RESIDUES
from sweep.readers.source import read

BASES = {"first": "ACGTTGCANNACGGTACCATRACGT", "second": "GGCATTACGATTACAGGCATTACGN"}
EXPECTED = ["ACGTTGCA??ACGGTACCAT?ACGT", "GGCATTACGATTACAGGCATTACG"]
MSF = """!!NA_MULTIPLE_ALIGNMENT 1.0

  x.msf  MSF: 25  Type: N  Check: 0 ..

 Name: first   Len: 25  Check: 0  Weight: 1.00
 Name: second  Len: 25  Check: 0  Weight: 1.00

//

 first  ACGTTGCANN ACGGTACCAT RACGT
second  GGCATTACGA TTACAGGCAT TACGN

"""


SWISS = "ID   {0}   Reviewed;   25 AA.\nAC   {0};\nSQ   SEQUENCE   25 AA;  1 MW;  0 CRC64;\n     {1}\n//\n"


def written(format, bases=BASES):
    if format in ("msf", "swiss"):  # Biopython only reads these
        return MSF if format == "msf" else "".join(SWISS.format(*record) for record in bases.items())
    records = [
        SeqRecord(Seq(body), name, name, "", annotations={"molecule_type": "DNA"}) for name, body in bases.items()
    ]
    for record in records:
        record.letter_annotations["phred_quality"] = [31] * len(record)  # written as @, which also opens a read
    file = io.StringIO()
    SeqIO.write(records, file, format)
    return file.getvalue()


def test_every_format_has_a_reader():
    assert READERS.keys() == set(FORMATS)


@pytest.mark.parametrize("format", RESIDUES)
def test_a_format_is_known_by_its_opening_and_gives_only_residues(saved, format):
    for content in (written(format), "\ufeff\r\n" + written(format).replace("\n", "\r\n")):
        text = saved(content)
        assert (text.reading.format, strings(text), text.sequence_names) == (format, EXPECTED, list(BASES))
        assert not text.notes


@pytest.mark.parametrize("format", ["fasta", "clustal", "stockholm", "phylip", "nexus"])
def test_alignment_gaps_are_left_out_unless_they_are_named_missing(saved, format):
    content = written(format, {"x": "ACGTACGTAC--GT", "y": "ACGTACGTACGTAC"})
    assert (strings(saved(content))[0], saved(content).left_out) == ("ACGTACGTACGT", ("2 alignment gaps",))
    assert strings(saved(content, missing="-"))[0] == "ACGTACGTAC??GT"


@pytest.mark.parametrize(
    "rows",
    [
        "Homo_sapiens {} {}\nPan {} {}\n",
        "Homo_sapie{} {}\nPan_troglo{} {}\n",
        "Homo sapie{}{}\nPan       {}{}\n",
        "Homo      {}\n{}\nPan       {}\n{}\n",
    ],
)
def test_every_layout_of_phylip(saved, rows):
    blocks = ["ACGTACGTAC", "GGGGGTTTTT", "CCCCCAAAAA", "TGCATGCATG"]
    assert strings(saved("2 20\n" + rows.format(*blocks), "x.phy")) == ["".join(blocks[:2]), "".join(blocks[2:])]
    with pytest.raises(SweepError, match="the 21 residues"):
        saved("2 21\n" + rows.format(*blocks), "x.phy")


def test_a_long_read_is_known_before_its_qualities_come(saved):
    assert saved(written("fastq", {"long": "ACGT" * 10_000})).corpus.observed == 40_000


@pytest.mark.parametrize("opening", ["; a comment\n", "# one\n# two\n\n", "Fetched on Monday, by me\n"])
def test_fasta_after_a_comment(saved, opening):
    assert strings(saved(opening + written("fasta"))) == EXPECTED


@pytest.mark.parametrize("name", ["x.fas", "x.pep"])
def test_in_a_protein_only_x_is_unobserved(saved, name):
    assert strings(saved("MKNXLLBRW\n", name)) == ["MKN?LLBRW"]


def test_the_unobserved_residues_can_be_chosen_and_go_with_a_model(saved):
    assert strings(saved(">x\nACNGT\n", missing="")) == ["ACNGT"]
    assert strings(saved(">x\nACNGT\n", missing="c")) == ["A?NGT"]
    dna = saved(written("fastq")).reading
    assert strings(saved("ARRA\n", like=dna)) == strings(read("ARRA", like=dna)) == ["A??A"]


@pytest.mark.parametrize(("packer", "suffix"), [(gzip, ".gz"), (bz2, ".bz2"), (lzma, ".xz")])
def test_a_packed_file_is_read_as_what_it_holds(saved, monkeypatch, packer, suffix):
    text = saved(packer.compress(written("genbank").encode()), f"orchid.gbk{suffix}")
    assert (text.name, strings(text)) == ("orchid", EXPECTED)
    assert strings(saved(packer.compress(b"x\na\n") + packer.compress(b"b\n"), f"log.csv{suffix}")) == ["ab"]
    with pytest.raises(SweepError, match="cannot be unpacked"):
        saved(packer.compress(b"some words")[:-5])
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(SweepError, match="unpacked, it is larger than the limit"):
        saved(packer.compress(b"a " * 1000))


@pytest.mark.parametrize("format", RESIDUES[1:])
def test_a_file_cut_short_is_never_read_as_something_else(saved, format):
    content = written(format)
    for length in range(10, len(content), 7):
        try:
            text = saved(content[:length], format=format)
        except SweepError as error:
            assert "\n" not in str(error)
            continue
        assert all(whole.startswith(part) for part, whole in zip(strings(text), EXPECTED, strict=False))


def test_orchids_are_the_same_in_two_formats(corpora):
    fasta, genbank = (read(corpora / name) for name in ("ls_orchid.fasta", "ls_orchid.gbk.gz"))
    assert (fasta.corpus.observed, fasta.corpus.unobserved, fasta.digest) == (66_977, 541, genbank.digest)


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_every_stream_of_a_packed_file_is_read_and_checked(saved, packer):
    first, second = packer.compress(b"one "), packer.compress(b"two")
    assert strings(saved(first + bytes(8) + second + bytes(4))) == ["one two "]
    for damaged in (b"X" + second[1:], second[:-6] + b"XXX" + second[-3:], second[:3]):
        with pytest.raises(SweepError, match="cannot be unpacked"):
            saved(first + damaged)


def test_bases_with_many_ambiguity_codes_are_no_protein(saved):
    assert strings(saved(">x\nARCYGRTYNA\n")) == ["A?C?G?T??A"]
    assert strings(saved(">silk\nGAGAGSGAGAGY\n")) == ["GAGAGSGAGAGY"]


def test_a_nexus_matrix_of_characters(saved):
    nexus = '#NEXUS\nbegin data;\ndimensions ntax=2 nchar=4;\nformat datatype=standard symbols="01";\nmatrix\na 0101\n'
    for row in ("01?1", "01(01)1", "01{01}1"):
        text = saved(f"{nexus}b {row}\n;\nend;")
        assert (strings(text), text.sequence_names) == (["0101", "01?1"], ["a", "b"])


def test_fastq_with_a_tab_in_a_title_and_an_empty_last_read(saved):
    text = saved("@one\tBC:Z:1\nACGT\n+\nIIII\n@two\n\n+\n\n")
    assert (strings(text), text.sequence_names, text.left_out) == (["ACGT"], ["one"], ("1 empty record",))


def test_a_genbank_release_file_opens_with_a_header(saved):
    header = "GBPLN1.SEQ          Genetic Sequence Data Bank\n     June 15 2030\n\n  NCBI-GenBank Flat File Release\n\n"
    assert strings(saved(header + written("genbank"), "gbpln1.seq")) == EXPECTED
