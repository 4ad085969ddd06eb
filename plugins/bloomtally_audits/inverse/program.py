"""Integer programs whose unknowns are numbers of baskets. The one place that needs OR-Tools."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bloomtally.plugin import Counts, Indices, import_extra
from bloomtally_audits.inverse.answers import Bounds, Budget, Status


class Sum(NamedTuple):
    """These unknowns add up to low..high."""

    unknowns: Indices
    low: int
    high: int


class Program:
    """Unknown i is a whole number in 0..ceilings[i]."""

    def __init__(self, ceilings: Sequence[int], sums: Iterable[Sum]) -> None:
        self._sat = import_extra("ortools.sat.python.cp_model", "solver")
        self._ceilings, self._sums = ceilings, list(sums)

    def solve(self, budget: Budget, also: Iterable[Sum] = ()) -> tuple[Status, Counts | None]:
        model, unknowns = self._model(also)
        solver = self._solver(budget)
        status = solver.solve(model)
        if status in (self._sat.OPTIMAL, self._sat.FEASIBLE):
            return "proved", _values(solver, unknowns)
        return "refuted" if status == self._sat.INFEASIBLE else "undecided", None

    def solutions(self, limit: int, budget: Budget) -> tuple[list[Counts], bool]:
        """Up to `limit` solutions, and whether there is no other."""
        model, unknowns = self._model()
        found = []

        def keep(callback: Any) -> None:
            found.append(_values(callback, unknowns))
            if len(found) > limit:
                callback.stop_search()

        collector = type("Collector", (self._sat.CpSolverSolutionCallback,), {"on_solution_callback": keep})
        solver = self._solver(budget)
        solver.parameters.enumerate_all_solutions = True
        finished = solver.solve(model, collector()) in (self._sat.OPTIMAL, self._sat.INFEASIBLE)
        return found[:limit], finished and len(found) <= limit

    def sparsest(self, at_least: int, budget: Budget) -> tuple[Status, int, Counts | None]:
        """A lower bound on how many unknowns are above zero, and the solution found with the fewest."""
        model, unknowns = self._model()
        used = [model.new_bool_var("") for _ in unknowns]
        for unknown, flag, ceiling in zip(unknowns, used, self._ceilings, strict=True):
            model.add(unknown <= ceiling * flag)
        model.add(self._sat.LinearExpr.sum(used) >= at_least)
        model.minimize(self._sat.LinearExpr.sum(used))
        solver = self._solver(budget)
        status = solver.solve(model)
        if status in (self._sat.OPTIMAL, self._sat.FEASIBLE):
            return "proved", max(at_least, round(solver.best_objective_bound)), _values(solver, unknowns)
        return "refuted" if status == self._sat.INFEASIBLE else "undecided", at_least, None

    def bounds(self, summed: Indices, known: Bounds, budget: Budget) -> Bounds | None:
        """Narrow what is known of a sum: by LP, then in whole numbers. None where there is no solution."""
        relaxed = self.relaxed(summed, known, budget.share(0.5))
        if relaxed is None:
            return None
        ends, tight = [relaxed.low, -relaxed.high], True
        for end, sign in enumerate((1, -1)):
            model, unknowns = self._model([Sum(summed, relaxed.low, relaxed.high)])
            model.minimize(sign * self._sat.LinearExpr.sum([unknowns[index] for index in summed]))
            solver = self._solver(budget.share(1 / (2 - end)))
            status = solver.solve(model)
            if status == self._sat.INFEASIBLE:
                return None
            if status in (self._sat.OPTIMAL, self._sat.FEASIBLE):
                ends[end] = max(ends[end], round(solver.best_objective_bound))
            tight &= status == self._sat.OPTIMAL
        return Bounds(ends[0], -ends[1], tight)

    def relaxed(self, summed: Indices, known: Bounds, budget: Budget) -> Bounds | None:
        """The same in fractions of baskets, rounded inwards."""
        solver = import_extra("ortools.linear_solver.pywraplp", "solver").Solver.CreateSolver("GLOP")
        unknowns = [solver.NumVar(0, ceiling, "") for ceiling in self._ceilings]
        for indices, low, high in self._sums:
            row = solver.Constraint(low, high)
            for index in indices.tolist():
                row.SetCoefficient(unknowns[index], 1)
        ends = [known.low, -known.high]
        for end, sign in enumerate((1, -1)):
            solver.Minimize(sign * solver.Sum([unknowns[index] for index in summed]))
            solver.SetTimeLimit(1 + int(1000 * budget.left))
            status = solver.Solve()
            if status == solver.INFEASIBLE:
                return None
            if status == solver.OPTIMAL:  # Rounding error must not make a bound too narrow.
                value = solver.Objective().Value()
                ends[end] = max(ends[end], math.ceil(value - 1e-3 - 1e-7 * abs(value)))
        return Bounds(ends[0], -ends[1]) if ends[0] <= -ends[1] else None

    def _model(self, also: Iterable[Sum] = ()) -> tuple[Any, list[Any]]:
        model = self._sat.CpModel()
        unknowns = [model.new_int_var(0, ceiling, "") for ceiling in self._ceilings]
        for indices, low, high in (*self._sums, *also):
            total = self._sat.LinearExpr.sum([unknowns[index] for index in indices.tolist()])
            model.add_linear_constraint(total, low, high)
        return model, unknowns

    def _solver(self, budget: Budget) -> Any:
        solver = self._sat.CpSolver()
        solver.parameters.max_time_in_seconds = budget.left
        solver.parameters.num_workers = 1  # The worker's other cores are counting.
        solver.parameters.linearization_level = 2
        solver.parameters.catch_sigint_signal = False
        return solver


def _values(solved: Any, unknowns: list[Any]) -> Counts:
    return np.array([solved.value(unknown) for unknown in unknowns], np.int64)
