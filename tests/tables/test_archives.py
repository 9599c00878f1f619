"""Archives that would lose or split samples. Any warning not expected is an error."""

import gzip
import io
import tarfile
import zipfile

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.files import opening
from tests.tables.helpers import read, rows, write_zip

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def tar_of(names, size=1):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = size
            archive.addfile(info, io.BytesIO(b"x" * size))
    return out.getvalue()


def numbered(start, end):
    return [f"{i}.txt" for i in range(start, end)]


@pytest.fixture(params=[bytes, gzip.compress])
def save(request, tmp_path):
    def save(content):
        (tmp_path / "a.tar").write_bytes(request.param(content))
        return tmp_path / "a.tar"

    return save


@pytest.mark.parametrize("count", [1, 8, 9, 10, 11])
def test_usual_padding_is_accepted(save, count):
    path = save(tar_of(numbered(0, count)))
    assert len(rows(tfio.read(path))) == len(rows(tfio.read(path).global_shuffle(seed=1))) == count


@pytest.mark.parametrize("count", [4, 1500])
def test_samples_that_are_not_adjacent(save, count):
    path = save(tar_of([f"{i}.{kind}" for kind in ("jpg", "cls") for i in range(count)]))
    for step in (lambda x: x, lambda x: x.global_shuffle(seed=1)):
        with pytest.raises(tf.errors.OpError, match=r"a\.tar.*sample '0'.*--sort=name"):
            rows(step(tfio.read(path, columns=["jpg"])).batch(4096))


def test_a_repeated_sample_is_pointed_out_even_from_the_index(tmp_path):
    path = tmp_path / "a.tar"
    path.write_bytes(tar_of([*numbered(0, 40), "0.txt"], size=200_000))
    for _ in range(2):
        opening._kept.clear()
        with pytest.warns(UserWarning, match=r"a\.tar.*'0' comes twice"):
            assert len(tfio.read(path, columns=["__key__"]).global_shuffle(seed=1)) == 41


def test_zeros_in_place_of_the_second_half(save):
    whole = tar_of(numbered(0, 40))
    with pytest.warns(UserWarning, match=r"a\.tar.*byte 20480.*stopped half-way"):
        assert len(rows(tfio.read(save(whole[:20480].ljust(len(whole), b"\0"))))) == 20
    with pytest.raises(tf.errors.OpError, match=r"a\.tar.*cut short"):
        read(save(whole[:20480] + bytes(3 << 20)))


def test_files_after_zeros(save):
    whole = tar_of(numbered(0, 9))
    with pytest.raises(ValueError, match=r"a\.tar.*zeros at byte 1024.*damaged"):
        tfio.read(save(whole[:1024] + bytes(1024) + whole[2048:]))
    path = save(whole + tar_of(numbered(9, 12)))
    with pytest.raises(ValueError, match=r"a\.tar.*ignore_zeros=True"):
        tfio.read(path)
    assert read(path, ignore_zeros=True)["__key__"] == [str(i) for i in range(12)]
    assert len(rows(tfio.read(path, ignore_zeros=True).global_shuffle(seed=1))) == 12


@pytest.mark.parametrize("name", ["1.txt", "t.csv"])
def test_zip_archives(tmp_path, name):
    one = write_zip(tmp_path / "one.zip", {name: "n\n1\n"})
    (tmp_path / "two.zip").write_bytes(one.read_bytes() * 2)
    with pytest.raises(ValueError, match=r"two\.zip.*several archives"):
        tfio.read(tmp_path / "two.zip")
    with zipfile.ZipFile(one, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(name, "n\n2\n")
    with pytest.raises(ValueError, match=r"one\.zip.*(twice|has two)"):
        tfio.read(one)
    link = zipfile.ZipInfo(name)
    link.external_attr = 0o120777 << 16
    with pytest.raises(ValueError, match=r"link\.zip.*is a link"):
        tfio.read(write_zip(tmp_path / "link.zip", {link: "elsewhere"}))
