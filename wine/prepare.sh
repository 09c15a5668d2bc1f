# Sourced by check.sh. It puts Windows' Python under Wine in build/wine, and installs the checkout as a user would.

for tool in wine micromamba x86_64-w64-mingw32-gcc; do
    command -v "$tool" >/dev/null || { echo "This needs $tool: see docs/installation.md." >&2; exit 1; }
done

build=$PWD/build/wine
unset PYTHONPATH PYTHONUTF8 PYTHONIOENCODING
export WINEPREFIX=$build/prefix WINEDEBUG=-all
export SSM_LOCAL_HOME=Z:$build/données  # Many a user's folder has an accent.
export WINEDLLOVERRIDES="mscoree,mshtml=;winedbg.exe=d;ucrtbase=n,b"
export LC_ALL=C.UTF-8  # Wine then takes any file name, and gives Python the code page 1252.
if ((${HF_HUB_ETAG_TIMEOUT:-0} > 2000000)); then
    export HF_HUB_ETAG_TIMEOUT=2000000  # The longest wait that Windows' sockets take.
fi

# Through pipes, as a script on Windows would run it.
windows() {
    true | wine "$build/$1.exe" "${@:2}" 2>&1 | cat
}

if [ ! -e "$build/prepared" ]; then
    rm -rf "$build"/{prefix,python,venv}
    mkdir -p "$build"
    wine winecfg -v win10
    x86_64-w64-mingw32-gcc -shared wine/process_prng.c -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    micromamba create --quiet --yes --prefix "$build/python" --channel conda-forge --platform win-64 python=3.11
    mkdir -p "$build/éphémère"
    wine reg add 'HKCU\Environment' /f /v TMP /d "Z:$build/éphémère"
    wine reg add 'HKCU\Environment' /f /v TEMP /d "Z:$build/éphémère"
    windows python/python -m venv "Z:$build/venv"
    touch "$build/prepared"
fi

# With wheels alone, the install shows that nothing needs a compiler.
windows venv/Scripts/python -m pip install --quiet --no-compile --only-binary :all: . hypothesis pytest
