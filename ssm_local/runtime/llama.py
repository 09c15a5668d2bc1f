"""llama.cpp, which an installation on Windows may lack."""

from ssm_local.core.errors import SsmError
from ssm_local.runtime.language_model import HOW_TO_ADD

try:
    import llama_cpp as llama
    from llama_cpp.llama_chat_format import Jinja2ChatFormatter
except (ImportError, OSError, RuntimeError):  # The last two are its own, for a library that does not load.
    raise SsmError(f"This needs llama.cpp, which is not installed or does not load. {HOW_TO_ADD}") from None

__all__ = ["Jinja2ChatFormatter", "llama"]
