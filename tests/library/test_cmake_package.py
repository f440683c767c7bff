"""An outside CMake project, built against the installed library."""

import json

from program import PROGRAM, ROOT, SAMPLES, output_of, program_result, without_run


def test_outside_project(tmp_path):
    output_of("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "first place")
    prefix = (tmp_path / "first place").rename(tmp_path / "moved")
    source = ROOT / "tests" / "library" / "outside"
    output_of("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")
    printed, *lines = output_of(tmp_path / "build" / "outside", SAMPLES, "run.db", cwd=tmp_path).splitlines()

    expected = program_result("--color=rgb", SAMPLES)
    red, images = expected["groups"][0]["channels"][0], expected["counted"]
    assert without_run(json.loads(printed)) == expected
    assert lines == [
        f"{images} {2 * images} 0 rgb8 red {2 * red['count']} {2 * red['histogram'][128]}",
        "2 512 0 3 3",
        "8 1 1",
        "unknown option --colour=rgb",
        "pixels are counted as they are: only options that change no count can be set",
        "missing: No such file or directory",
        "interrupted",
    ]
    assert json.loads(output_of(prefix / "bin" / "histo", "--json", SAMPLES))["counted"] == images


def test_the_library_exports_only_its_own_names():
    names = output_of("nm", "-DCj", "--defined-only", PROGRAM.parent / "libhisto.so").splitlines()
    assert 0 < len(names) < 50 and all(name.startswith("histo::") for name in names)
