package card

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/approvals/undo"
)

// undoNote says, before the yes, whether a change can be undone, and afterwards whether it was.
func (d *drawing) undoNote() rich.Text {
	switch call := d.call; {
	case call.IsUndo():
		return d.Printer.Text(msg.UndoOf.With(call.Undoes.ID))
	case call.Undo.Done:
		return d.Printer.Text(msg.UndoneBy.With(call.Undo.By))
	case !d.waiting || !call.Changes() || call.Runner == calls.ByCaller:
		return nil
	case call.Kind == calls.PlanCall:
		return d.planUndoNote()
	case call.Kind != calls.ToolCall:
		return nil
	}
	switch obstacle := undo.Foresee(d.Policy, d.call); {
	case obstacle.IsZero():
		return d.Printer.Text(msg.UndoPossible)
	case obstacle.Is(msg.NoInverse):
		return d.Printer.Text(msg.UndoImpossible)
	default:
		return d.Printer.Text(msg.UndoNotBecause.With(obstacle))
	}
}

// planUndoNote names the steps that cannot be undone, by cause.
func (d *drawing) planUndoNote() (text rich.Text) {
	var obstacles []msg.Message
	numbers, reversible := map[msg.Key][]msg.Message{}, 0
	for i, step := range d.call.Steps {
		if step.Dropped() || !step.Changes() {
			continue
		}
		obstacle := undo.Foresee(d.Policy, step)
		if obstacle.IsZero() {
			reversible++
			continue
		} else if numbers[obstacle.Key] == nil {
			obstacles = append(obstacles, obstacle)
		}
		numbers[obstacle.Key] = append(numbers[obstacle.Key], msg.Number(i+1))
	}
	if len(obstacles) == 0 {
		return d.Printer.Text(msg.UndoPossible)
	} else if reversible == 0 && !slices.ContainsFunc(obstacles, func(m msg.Message) bool { return !m.Is(msg.NoInverse) }) {
		return d.Printer.Text(msg.UndoImpossible)
	}
	for _, obstacle := range obstacles {
		text = append(text, d.Printer.Line(msg.UndoNotSteps.With(msg.AndOf(numbers[obstacle.Key]...), obstacle)))
	}
	if reversible > 0 {
		text = append(text, d.Printer.Line(msg.UndoOtherSteps))
	}
	return text
}
