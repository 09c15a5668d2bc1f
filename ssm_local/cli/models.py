"""`ssm-local models`"""

import click

from ssm_local.cli.options import offers_setup


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List the language models, or add your own."""
    if not context.invoked_subcommand:
        _print_models()


@models.command()
@click.argument("model")
@click.option("--name", help="What to call it, in place of its file's name.")
@offers_setup
def add(model: str, name: str | None) -> None:
    """Measure a GGUF chat model, and use it if it does better.

    MODEL is a file, or hf:OWNER/REPOSITORY/FILE.gguf to download one.
    """
    from ssm_local.api.language_models import add_model
    from ssm_local.cli.console import progress_display

    with progress_display(log=True) as progress:
        add_model(model, name, progress=progress)
    _print_models()


@models.command()
@click.argument("name")
def use(name: str) -> None:
    """Use this model from now on; ours is `default`."""
    from ssm_local.api.language_models import use_model

    use_model(name)
    _print_models()


@models.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget a model that you added."""
    from ssm_local.api.language_models import remove_model

    remove_model(name)
    _print_models()


def _print_models() -> None:
    from ssm_local.api.language_models import list_models
    from ssm_local.cli.console import print_line, print_table

    rows = (
        (
            model.name,
            "yes" * model.in_use,
            str(model.close_calls),
            *(f"{share:.0%}" for share in (model.retrieval, model.alone, model.together)),
            "none" if model.say is None else f"{model.say:.0%}",
        )
        for model in list_models()
    )
    print_table(("Model", "In use", "Close calls", "Retrieval", "Model alone", "Together", "Say"), rows)
    print_line()
    print_line("Accuracy on close calls that no model was trained on. A model with no say changes no result.")
