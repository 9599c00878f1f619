workspace(name = "org_tensorflow_io")

load("//:tools/bazel/offline.bzl", "offline_repositories")

offline_repositories()
