"""Stand-ins for the repositories that Bazel would download even to build plain C++."""

def _files_impl(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_files = repository_rule(_files_impl, attrs = {"files": attr.string_dict()})

def _forward(name, package, rules):
    defs = "".join(["def %s(**kw):\n    native.%s(**kw)\n" % (r, r) for r in rules.split(" ")])
    _files(name = name, files = {package + "/BUILD": "", package + "/defs.bzl": defs})

def offline_repositories():
    _forward("rules_cc", "cc", "cc_binary cc_library cc_test cc_toolchain cc_toolchain_suite")
    _forward("rules_java", "java", "java_binary java_import java_library java_runtime java_toolchain")
    _forward("rules_python", "python", "py_binary py_library py_test")
    _files(name = "remote_coverage_tools", files = {"BUILD": "".join([
        'filegroup(name = "%s", visibility = ["//visibility:public"])\n' % name
        for name in ["coverage_report_generator", "lcov_merger"]
    ])})
    _files(name = "bazel_skylib", files = {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(name, **kw):\n    native.filegroup(name = name)\n",
    })
