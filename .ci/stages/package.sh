# Each way to install, in a new environment outside the checkout. Builds what is committed.
repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet . "$scratch/clone"
cd "$scratch"
# Every copy is compiled with the test stage's flags and relative paths, so that ccache serves it.
export TMPDIR=$scratch CCACHE_BASEDIR=$scratch SKBUILD_BUILD_DIR=build/pip
export CMAKE_ARGS="-DCMAKE_COMPILE_WARNING_AS_ERROR=ON -Dpybind11_DIR=$(python -m pybind11 --cmakedir)"

check() {
  echo "--- $1"
  python -m venv --clear --without-pip environment
  pip --python environment install --quiet --no-cache-dir --no-compile "$1"
  environment/bin/fastdigits evaluate sample --train-size 500 >/dev/null
  timeout 300 environment/bin/python "$repository/.ci/main_job.py"
}

python -m build --outdir dist clone >build.log 2>&1 || { cat build.log && false; }

# The wheel is built from the sdist, and holds the committed package and the extension alone.
diff <(git -C clone/python ls-files | sort) \
  <(unzip -Z1 dist/*.whl | grep -vE '/$|\.dist-info/|/_core\..*\.so$' | sort)

auditwheel repair --wheel-dir repaired dist/*.whl
check dist/*.whl
check repaired/*.whl
check dist/*.tar.gz
check "git+file://$scratch/clone"
