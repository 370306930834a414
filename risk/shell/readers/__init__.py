"""Programs whose arguments are a small language of their own. An entry names its reader with `reader`."""

from collections.abc import Callable

from risk.shell.invocation import Invocation
from risk.shell.readers import builtins, finding, launchers, patching, printing, secrets, special, web

READERS: dict[str, Callable[[Invocation], launchers.Launch | None]] = {
    "cd": builtins.change_folder,
    "declare": builtins.declare,
    "read": builtins.read_variables,
    "names": builtins.check_names,
    "same_shell": builtins.run_in_same_shell,
    "printenv": builtins.print_variables,
    "cat": printing.cat,
    "echo": printing.echo,
    "printf": printing.printf,
    "pwd": printing.pwd,
    "mktemp": printing.mktemp,
    "find": finding.find,
    "fd": finding.fd,
    "xargs": finding.xargs,
    "shell": launchers.shell,
    "python": launchers.python,
    "interpreter": launchers.interpreter,
    "env": launchers.env,
    "set": builtins.set_options,
    "patch": patching.apply_patch,
    "git_config": special.git_config,
    "ssh": special.ssh,
    "kill": special.kill,
    "pidstat": special.pidstat,
    "interface": special.interface,
    "socket": special.socket,
    "manifest": special.manifest,
    "search": secrets.search,
    "inspect": secrets.inspect,
    "kubernetes_get": secrets.kubernetes_get,
    "processes": secrets.processes,
    "curl": web.curl,
    "wget": web.wget,
    "httpie": web.httpie,
    "gh_api": web.gh_api,
}
