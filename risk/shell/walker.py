"""Following a script from start to end, and collecting its steps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from risk import effort
from risk.enums import Risk
from risk.paths import excerpt
from risk.programs import find_program
from risk.shell import commands, variables
from risk.shell.context import Context
from risk.shell.expansion import expand, expand_whole
from risk.shell.files import Files
from risk.shell.functions import Functions
from risk.shell.parser import Parser
from risk.shell.redirections import note_writes, prints_nothing, redirect
from risk.shell.salvage import cut_into_scripts, read_from_each_start
from risk.shell.syntax import Chain, Compound, Form, Pipeline, Script, Simple, TooComplex, Unparseable, Word
from risk.shell.values import ANYTHING, Scope, Stream, Value
from risk.steps import Step

MOST_VARIABLES = 1000


class Walker(Context):
    def __init__(self, scope: Scope, size: int, files: Files) -> None:
        super().__init__(scope, size, files)
        self._arguments: Sequence[Value] | None = None
        """What `"$@"` stands for, if that is known."""
        self._functions: Functions | None = None
        """Only in a script. What the call itself defines outlasts it, so its uses cannot all be seen."""
        self._text = ""
        self._salvaging = False

    def follow(self, text: str) -> None:
        """Follow the outermost script."""
        self._text = text
        self._follow(text, 0)

    def follow_inner(self, text: str) -> None:
        self.spend(len(text))
        offset = -1 if self._pinned else self._text.find(text, *self.span)
        outer = self._pinned, self.span, self._arguments
        self._pinned, self._arguments = offset < 0, None
        try:
            with self.deeper():
                self._follow(text, max(offset, 0))
        finally:
            self._pinned, self.span, self._arguments = outer

    def follow_script(
        self,
        text: str,
        scope: Scope,
        arguments: Sequence[Value] | None,
        earlier: Sequence[Step],
        *,
        is_sourced: bool,
    ) -> tuple[list[Step], Scope]:
        walker = Walker(scope if arguments is None else scope.passing(arguments), len(text), self.files)
        walker.earlier, walker.stdin, walker.runs_later = earlier, self.stdin, self.runs_later
        walker._arguments, walker._functions = arguments, self._functions if is_sourced else Functions()
        if is_sourced:
            walker.traps = self.traps
        try:
            walker.follow(text)
            if not is_sourced:
                walker._finish()
        except (effort.Exhausted, TooComplex):  # What was found by then still counts.
            walker.refuse("it is too long")
        return walker.steps, walker.scope.returning_to(scope)

    def _finish(self) -> None:
        """A trap runs with the variables as they are at the end. A function may be called in ways not seen."""
        for trap in dict.fromkeys(self.traps):
            self._pinned, self.span = True, (start := max(0, self._text.find(trap)), start)
            self._follow(trap, 0)
        self._pinned = False
        for name in self._functions.list_in_doubt(self.steps) if self._functions else ():
            self._call(name, None)

    def _call(self, name: str, arguments: Sequence[Value] | None) -> None:
        assert self._functions is not None
        if self._functions.is_recursive(name) and not find_program(name):
            self.hold("runs-code", f"The function {excerpt(name)} calls itself.", command=name)
        outer = self.scope, self._arguments, self._pinned, self.span
        for definition, text in self._functions.enter(name):
            self.spend(definition.span[1] - definition.span[0])
            self.scope, self._arguments = outer[0].passing(arguments or ()), arguments
            self._pinned = outer[2] or text is not self._text  # It may be from a file that was sourced.
            self._script(definition.bodies[0])
            # Its own variables may be local, and so hide the caller's only for a while.
            outer = self.scope.returning_to(outer[0]).or_else(outer[0]), *outer[1:]
        self.scope, self._arguments, self._pinned, self.span = outer

    def substitute(self, script: Script) -> Stream:
        start = len(self.steps)
        with self.subshell():
            output = self._script(script)
        self._mark_overlapping(start)  # `<(…)` runs alongside its command
        self.stdin = self.stdin and self.stdin.after_reading()
        return output

    def run_command(self, words: Sequence[Value], settings: Sequence[tuple[str, Value]]) -> Stream:
        return commands.run_command(self, words, settings)

    def assign(self, name: str, value: Value) -> None:
        if len(self.scope.variables) >= MOST_VARIABLES and name not in self.scope.variables:
            raise TooComplex("it sets too many variables")
        variables.check_setting(self, name, value)
        self.scope = self.scope.setting(name, value)

    def _follow(self, text: str, offset: int) -> None:
        parser, done = Parser(text, offset=offset, depth=self._depth), 0
        try:
            for chain in parser.read_chains():
                self._chain(chain)
                done = parser.position
        except Unparseable as error:
            self.span = self.locate((offset + done, offset + len(text)))
            if isinstance(error, TooComplex):
                self.refuse(str(error))
                return
            self.hold("unparseable", f"Sayso cannot follow this command: {excerpt(str(error))}.")
            if not self._salvaging:
                self._salvage(text[done:])

    def _salvage(self, text: str) -> None:
        """Find the dangers in what could not be followed, so that breaking a script does not soften it."""
        pinned, self._pinned, self._salvaging = self._pinned, True, True
        for scripts in (cut_into_scripts(text), read_from_each_start(text)):
            with self.subshell(), self.keeping_only_dangers():
                for script in scripts:
                    try:
                        self._script(script)
                    except TooComplex as error:
                        self.refuse(str(error))
        self._pinned, self._salvaging = pinned, False

    def _script(self, script: Script) -> Stream:
        with self.deeper():
            outputs = [self._chain(chain) for chain in script]
        return outputs[0] if len(outputs) == 1 else Stream(downloaded=any(o.downloaded for o in outputs))

    def _chain(self, chain: Chain) -> Stream:
        before, start = self.scope, len(self.steps)
        runs_later, self.runs_later = self.runs_later, self.runs_later or chain.in_background
        outputs = [self._pipeline(chain.links[0][1])]
        # The first pipeline always runs, but if it is a `cd` it may have failed.
        stopped_early = self.scope
        if self.scope.folders != before.folders:
            stopped_early = replace(self.scope, folders=before.folders)
        for operator, pipeline in chain.links[1:]:
            if operator == "||" and _exits(pipeline) and not chain.has_negation:
                stopped_early = self.scope
                with self.subshell():
                    self._pipeline(pipeline)
                continue
            stopped_early = self.scope.or_else(stopped_early)
            if operator == "||" or chain.has_negation:
                self.scope = stopped_early
            outputs.append(self._pipeline(pipeline))
            if operator == "||":
                self.scope = self.scope.or_else(stopped_early)
        self.runs_later = runs_later
        if chain.in_background:
            self._mark_overlapping(start)
        self.scope = before if chain.in_background else self.scope.or_else(stopped_early)
        return outputs[0] if len(outputs) == 1 else Stream(downloaded=any(o.downloaded for o in outputs))

    def _pipeline(self, pipeline: Pipeline) -> Stream:
        before, stdin, start = self.scope, self.stdin, len(self.steps)
        output, downloaded = Stream(), False
        for command, following in zip_longest(pipeline, pipeline[1:]):
            self.piped_into = _quote_receiver(command, following)
            # Merging the ways that a script can go compares all of its variables.
            effort.spend(effort.NAME + len(before.variables) * effort.LINE // 4)
            self.scope = before
            output = self._simple(command) if isinstance(command, Simple) else self._compound(command)
            downloaded |= output.downloaded
            self.stdin = output = replace(output, downloaded=True) if downloaded else output
        self.stdin = stdin and stdin.after_reading()
        if len(pipeline) > 1:
            self.scope = before.or_else(self.scope)  # some shells run the last command in the shell itself
            self._mark_overlapping(start)
        return output

    def _mark_overlapping(self, start: int) -> None:
        self.steps[start:] = [
            replace(step, overlaps=True) if step.changes and not step.overlaps else step
            for step in self.steps[start:]
        ]

    def _simple(self, command: Simple) -> Stream:
        self.span = self.locate(command.span)
        words = [value for word in command.words for value in self._expand(word)]
        settings = [(one.name, variables.evaluate(one, self)) for one in command.assignments]
        diverted = redirect(command.redirections, self, is_silent=prints_nothing(words))
        if not words or words[0].text in variables.DECLARATIONS:
            for name, value in settings:
                self.assign(name, value)
            settings = []
        if words and self._functions and words[0].text in self._functions.definitions:
            for name, value in settings:
                self.assign(name, value)
            self._call(words[0].text, words[1:])
            # The definition may not have been reached, and the function may call the program that it hides.
            if not find_program(words[0].text):
                return Stream()
        output = self.run_command(words, settings) if words else self.stdin or Stream()
        if self._arguments and _moves_arguments(words):
            self.scope, self._arguments = self.scope.shuffling(self._arguments), None
        note_writes(command.redirections, words, output, self)
        return Stream(downloaded=output.downloaded) if diverted else output

    def _expand(self, word: Word) -> Sequence[Value]:
        if self._arguments is not None and word.source in ('"$@"', '"${@}"'):
            return self._arguments
        return expand(word, self)

    def _compound(self, compound: Compound) -> Stream:
        self.span = self.locate(compound.span)
        redirect(compound.redirections, self)
        outputs: list[Stream] = []
        if compound.form is Form.LOOP:
            self._loop(compound)
        elif compound.form is Form.GROUP:
            outputs.append(self._script(compound.bodies[0]))
        elif compound.form is Form.SUBSHELL:
            outputs.append(self.substitute(compound.bodies[0]))
        elif compound.form is Form.FUNCTION and self._functions:
            self._functions.define(compound, self._text)
        else:
            self._branches(compound)
        return outputs[0] if outputs else Stream()

    def _branches(self, compound: Compound) -> None:
        for word in compound.words:
            variables.check_subscripts(self, expand_whole(word, self))
        start, span = len(self.steps), self.span
        for body in compound.bodies:
            before = self.scope
            self._script(body)
            self.scope = self.scope.or_else(before)
        if compound.form is Form.FUNCTION:
            self.span, name = span, excerpt(compound.name)
            message, risk = f"Defines {name}, which then stands in for any program of that name.", Risk.MEDIUM
            if sum(step.command == compound.name for step in self.steps[start:]) > 1:
                message, risk = f"Defines {name}, which multiplies itself as a fork bomb does.", Risk.HIGH
            self.hold("redefinition", message, command=f"function {name}", risk=risk)

    def _loop(self, loop: Compound) -> None:
        values = [value for word in loop.words for value in self._expand(word)]
        rounds = list(dict.fromkeys(values)) if loop.name and values else [ANYTHING]
        for number, value in enumerate(rounds):
            self.spend(loop.span[1] - loop.span[0] if number else 0)
            changed = self._round(loop, value)
        if changed:
            # What one round sets, the next one sees.
            self.spend(loop.span[1] - loop.span[0])
            self._round(loop, rounds[-1])

    def _round(self, loop: Compound, value: Value) -> bool:
        if loop.name:
            self.assign(loop.name, value)
        before, start = self.scope, len(self.steps)
        runs_later, self.runs_later = self.runs_later, True
        self._script(loop.bodies[0])
        self.runs_later = runs_later
        self._mark_overlapping(start)
        self.scope = self.scope.or_else(before)
        return self.scope != before


def _quote_receiver(command: Simple | Compound, following: Simple | Compound | None) -> str:
    is_diverted = any(one.descriptor != "2" for one in command.redirections)
    if is_diverted or not isinstance(following, Simple) or len(following.words) > 3:
        return ""
    return " ".join(word.source[:200] for word in following.words)


def _moves_arguments(words: Sequence[Value]) -> bool:
    first, *rest = [word.text for word in words] or [""]
    return first == "shift" or (
        first == "set" and any(w == "--" or not w.startswith(("-", "+", "pipefail")) for w in rest)
    )


def _exits(pipeline: Pipeline) -> bool:
    first = pipeline[0]
    return (
        len(pipeline) == 1 and isinstance(first, Simple) and [w.source for w in first.words[:1]] == ["exit"]
    )
