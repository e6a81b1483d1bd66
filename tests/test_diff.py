"""`diff` sorts changes by whom they break."""

import pytest

from support import MATHDX, OLD_MATHDX, ROOT, bindlock, cuda_includes, succeed, wheel, write


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("int f(int);", "int f(long);", {"binary scalar-width f"}),
        ("int f(void *);", "int f(void **);", {"binary pointer-depth f"}),
        ("int f(int);", "int f(int, ...);", {"binary argument-count f"}),
        ("int f(int);", "void f(int);", {"binary ignored-result f"}),
        ("int f(int);", "", {"binary removed-symbol f"}),
        ("int f(int);", "static inline int f(int a) { return a; }", {"binary removed-symbol f"}),
        ("int f(int);", "#define f f_v2\nint f(int);", {"binary renamed-symbol f", "addition added f_v2"}),
        ("enum { A, B };", "enum { A, B = 2 };", {"binary constant-value B"}),
        ("struct s { int a, c; };", "struct s { int a, b, c; };", {"binary field-missing s"}),
        ("struct s { int a, b; };", "struct s { int b, a; };", {"binary field-order s"}),
        ("typedef void (*cb)(int); void f(cb);", "typedef void (*cb)(long); void f(cb);", {"binary scalar-width cb"}),
        ("enum { A, B };", "enum { A };", {"source removed-name B"}),
        ("struct s { int a; };", "struct s { int b; };", {"source removed-name s", "addition added s"}),
        ("void f(const char *);", "void f(char *);", {"source source-change f"}),
        ("void f(int);", "void f(unsigned);", {"source source-change f"}),
        ("#define MAX(a, b) a", "", {"source removed-name MAX"}),
        ("void f(char *);", "void f(const char *);", {"addition added f"}),
        ("enum { A };", "enum { A, B }; int g(void);", {"addition added B", "addition added g"}),
        ("#define LIB_VERSION 1", "#define LIB_VERSION 2", {"other version-change LIB_VERSION"}),
        ("int f(int a);", "typedef int unused; int f(int renamed);", {"addition added unused"}),
    ],
)
def test_change(here, old, new, expected):
    paths = [write(here / name / "api.h", f"int same(void);\n{text}\n") for name, text in (("old", old), ("new", new))]
    result = bindlock("diff", *paths, "--format", "json")
    assert {f"{f['impact']} {f['rule']} {f['symbol']}" for f in result.json["findings"]} == expected
    assert result.status == any(each.startswith(("binary", "source")) for each in expected)


def test_libmathdx_0_3_1_against_0_3_2():
    result = bindlock("diff", *(wheel(pin) / "nvidia/cu13/include" for pin in (OLD_MATHDX, MATHDX)), "--format", "json")
    assert result.errors() == {
        ("removed-symbol", "curanddxSetOperatorDoubles"),
        ("removed-name", "CURANDDX_OPERATOR_DISTRIBUTION_PARAMETERS"),
        ("removed-name", "CUSOLVERDX_TRAIT_SUGGESTED_LEADING_DIMENSION"),
    }


def test_anything_against_itself_is_silent():
    for path in (
        "/usr/include/zlib.h",
        "/usr/include/sqlite3.h",
        cuda_includes()[0] / "cuda.h",
        *(ROOT / "specs").glob("*.json"),
    ):
        report = succeed("diff", path, path, "--format", "json").json
        assert (report["findings"], report["unchecked"], report["checked"] > 0) == ([], [], True)
