# Debian's packages, and a new virtual environment with the tools. Needs root.
export DEBIAN_FRONTEND=noninteractive
apt-get -qq -o Acquire::Retries=3 update
apt-get -qq -o Acquire::Retries=3 install --no-install-recommends ccache clang doctest-dev g++ \
  g++-aarch64-linux-gnu g++-x86-64-linux-gnu git libomp-dev libsimde-dev python3-dev python3-venv \
  qemu-user unzip >/dev/null

rm -rf build/ci build/pip
python3 -m venv build/ci/venv
build/ci/venv/bin/pip install --quiet --upgrade pip
build/ci/venv/bin/pip install --quiet --group ci
