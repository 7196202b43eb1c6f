from pathlib import Path

import pytest

from textviews import InputError
from textviews.cluster.output import MANIFEST, check_folder, replacing_folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(n_parts, content="old", meanwhile=lambda: None):
    with replacing_folder("out", n_parts) as parts:
        for part in parts:
            part.write_text(content)
        meanwhile()


def contents():
    files = [path for path in Path().rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.as_posix(): path.read_text() for path in files}


def test_an_earlier_output_is_replaced_whole_and_stays_private():
    write(3)
    Path("out").chmod(0o700)
    write(1, "new")
    assert contents() == {"out/part-00000.parquet": "new"}
    assert Path("out").stat().st_mode & 0o777 == 0o700


def test_an_interrupted_run_leaves_the_earlier_output_and_nothing_else():
    def interrupt():
        raise KeyboardInterrupt

    write(1)
    with pytest.raises(KeyboardInterrupt):
        write(2, "new", interrupt)
    assert contents() == {"out/part-00000.parquet": "old"}


def test_a_link_to_an_empty_folder_is_written_through():
    Path("disk").mkdir()
    Path("out").symlink_to("disk")
    write(1)
    assert Path("out").is_symlink()
    assert Path("disk/part-00000.parquet").read_text() == "old"


@pytest.mark.parametrize(
    "name", ["notes.txt", ".hidden", "part-00000.parquet", "part-00001.parquet", MANIFEST]
)
@pytest.mark.parametrize("was_ours", [True, False])
def test_a_folder_with_any_file_of_the_users_is_refused(name, was_ours):
    write(1) if was_ours else Path("out").mkdir()
    Path("out", name).write_text("precious")
    with pytest.raises(InputError, match="which textviews did not write"):
        check_folder("out")


def test_a_file_that_arrives_during_the_run_is_kept():
    write(1)
    with pytest.raises(InputError, match="notes"):
        write(1, "new", lambda: Path("out/notes.txt").write_text("precious"))
    assert contents() == {"out/part-00000.parquet": "old", "out/notes.txt": "precious"}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("-", "is a folder of Parquet files"),
        ("labelled.csv", "is a folder of Parquet files"),
        ("out/part-00000.parquet", "is a folder of Parquet files"),
        ("out", "inside the input directory"),
        ("out/more", "inside the input directory"),
        ("absent/out", "does not exist"),
    ],
)
def test_other_places_are_refused(path, message):
    write(1)
    with pytest.raises(InputError, match=message):
        check_folder(path, inputs=["out"])
