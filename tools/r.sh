#!/usr/bin/env bash
# Checks the R package with conda-forge's R, against .venv. Arguments go to pytest.
#   tools/r.sh --document   rewrites its help pages and NAMESPACE from the comments in R/
#   tools/r.sh --install    only installs R
set -euo pipefail
source "$(dirname "$0")/environment.sh"

conda_tools r r-reticulate r-testthat r-remotes r-knitr r-rmarkdown r-roxygen2
PATH=$root/.cache/r/bin:$PATH
case ${1:-} in
  --install) ;;
  --document) Rscript -e 'roxygen2::roxygenize("R-package", load_code = "source")' ;;
  *) isolated "${PYTHON_BIN_PATH:-.venv/bin/python}" -m pytest --quiet tests/r_check.py "$@" ;;
esac
