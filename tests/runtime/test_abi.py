"""core/abi declares TensorFlow's C API by hand. Here the compiler compares it with the real one."""

import os
import pathlib
import re
import subprocess

import tensorflow as tf

from tests.support.processes import REPOSITORY

# The variable serves runs against an installed wheel, away from the checkout.
ABI = pathlib.Path(os.environ.get("TFIO_TEST_ABI", REPOSITORY / "tensorflow_io/core/abi"))
HEADERS = ["kernels.h", "ops.h", "tf_tstring.h", "experimental/filesystem/filesystem_interface.h"]

STRINGS = r"""
int main() {
  static_assert(sizeof(tfio::TString) == sizeof(TF_TString));
  for (size_t size : {0, 1, 22, 23, 32, 1000}) {
    const std::string text(size, 'x');
    TF_TString real;
    auto* mine = reinterpret_cast<tfio::TString*>(&real);
    for (auto assign : {TF_TString_Copy, TF_TString_AssignView}) {
      TF_TString_Init(&real);
      assign(&real, text.data(), size);
      if (mine->view() != text) return 1;
      TF_TString_Dealloc(&real);
    }
    mine->Init(text);
    TF_TString_AppendN(&real, "y", 1);
    if (TF_TString_GetDataPointer(&real) != text + "y") return 2;
    TF_TString_Dealloc(&real);
  }
}
"""


def declarations():
    text = "".join(path.read_text() for path in sorted(ABI.glob("*_api.h")))
    return re.sub(r'//.*|#.*|extern "C" \{|^\}\s*(?=//)', "", text, flags=re.M)


def comparison(ours):
    """C++ that compiles only if each enum, struct and function of ours matches TensorFlow's."""
    names, checks = [], []
    for name, body in re.findall(r"enum (\w+) \{(.*?)\};", ours, re.S):
        checks += [f"{key} == {value}" for key, value in re.findall(r"(\w+) = (\d+)", body)]
        checks.append(f"sizeof({name}) == sizeof(int)")
    functions = re.findall(r"^\w[^;{}]*?\b(TF_\w+)\([^;]*;", ours, re.M)
    # In the namespace, enums and opaque structs are left undeclared, so they mean the real ones.
    inside = re.sub(r"enum \w+ \{.*?\};|^struct \w+;", "", ours, flags=re.S | re.M)
    checks += [f"std::is_same_v<decltype({name}), decltype(ours::{name})>" for name in functions]
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", inside, re.S | re.M):
        # Our copy of each struct gets another name, so that members still refer to the real ones.
        inside = inside.replace(f"struct {name} {{", f"struct Our{name} {{")
        members = [
            re.search(r"\(\*(\w+)\)|(\w+)(?:\[\d+\])?\s*$", member)
            for member in body.split(";")[:-1]
        ]
        members = [found[1] or found[2] for found in members]
        relation = ">=" if "unused" in members else "=="
        checks.append(f"sizeof(ours::Our{name}) {relation} sizeof({name})")
        for member in set(members) - {"unused"}:
            checks.append(f"offsetof({name}, {member}) == offsetof(ours::Our{name}, {member})")
            pair = f"decltype({name}::{member}), decltype(ours::Our{name}::{member})"
            checks.append(f"std::is_same_v<{pair}>")
    names += [f'#include "tensorflow/c/{header}"' for header in HEADERS]
    names += ["#include <string>", "#include <type_traits>", f'#include "{ABI / "tstring.h"}"']
    asserts = [f"static_assert({check});" for check in checks]
    return "\n".join([*names, f"namespace ours {{{inside}}}", *asserts, STRINGS]), functions


def compile_program(source, folder):
    (folder / "abi.cc").write_text(source)
    include = f"-I{tf.sysconfig.get_include()}"
    command = ["c++", "-std=c++17", "-w", include, folder / "abi.cc", "-o", folder / "abi"]
    return subprocess.run(command, capture_output=True, text=True)


def test_declarations_match_the_installed_headers(tmp_path):
    source, functions = comparison(declarations())
    assert len(functions) > 35
    compiled = compile_program(source, tmp_path)
    assert compiled.returncode == 0, compiled.stderr
    assert subprocess.run([tmp_path / "abi"]).returncode == 0


def test_a_wrong_declaration_is_caught(tmp_path):
    wrong = declarations().replace("int64_t TF_Dim(", "int32_t TF_Dim(")
    assert "static assertion failed" in compile_program(comparison(wrong)[0], tmp_path).stderr


def test_library_needs_only_the_c_api_and_no_python():
    from tensorflow_io.python.ops.runtime import library

    def symbols(path, kind):
        listing = subprocess.check_output(["nm", "-D", kind, "--format=just-symbols", path])
        return set(listing.decode().split())

    needed = symbols(library.path, "--undefined-only")
    framework = pathlib.Path(tf.sysconfig.get_lib(), "libtensorflow_framework.so.2")
    offered = {name.partition("@")[0] for name in symbols(framework, "--defined-only")}
    assert {name for name in needed if name.startswith("TF_")} <= offered
    assert not [name for name in needed if re.search("^_?Py|tensorflow|tsl|absl", name)]
