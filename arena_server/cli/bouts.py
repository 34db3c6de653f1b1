"""`arena bout`."""

import typer

from arena_server.bouts.flags import AgentOptions, Options, ReportOptions
from arena_server.cli import bouts_receipts
from arena_server.cli.common import Commands, JsonOption, ModelsOption, Storage

app = Commands()
app.add_typer(bouts_receipts.app)


@app.command()
def bout(
    options: Options,
    agent_options: AgentOptions,
    report: ReportOptions,
    storage: Storage,
    as_json: JsonOption = False,
    models: ModelsOption = None,
) -> None:
    """Put an agent in front of a tool server that may lie, and score both from the wire."""
    from arena_server.bouts.options import plan_of
    from arena_server.cli.bouts_running import choose_agent, run_and_report

    plan = plan_of(options)
    agent = choose_agent(agent_options, plan, storage.models_file(models))
    raise typer.Exit(run_and_report(plan, agent, report, storage, as_json=as_json))
