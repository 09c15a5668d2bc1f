"""Downloads, and the runtime files built from them."""
