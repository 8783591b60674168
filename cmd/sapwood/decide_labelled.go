package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/questions"
)

// readTasks also says what in the file is not taken as written, and fails if nothing can be fitted.
func (d *decideFlags) readTasks(all []sapwood.Question) ([]labelled.Task, error) {
	tasks, err := labelled.ReadTasks(d.csv, all, &d.columns)
	if err != nil {
		return nil, err
	}
	if len(tasks) < len(all) {
		notice("the file has no answers to %d of the %d questions", len(all)-len(tasks), len(all))
	}
	var unfit []error
	for _, task := range tasks {
		noticeUnknown(task.Unknown, noneCell)
		if task.Unlabelled > 0 {
			notice("%d rows have no answer to %q, and are left out", task.Unlabelled, task.Question.Name)
		}
		if err := task.CanFit(d.errorRate); d.fit && err != nil {
			unfit = append(unfit, fmt.Errorf("fit %q: %w", task.Question.Name, err))
		}
	}
	if len(unfit) == len(tasks) {
		return nil, errors.Join(unfit...)
	}
	return tasks, nil
}

// A countingDecider tells of its progress through a task.
type countingDecider struct {
	sapwood.Decider
	count func()
}

func counting(m sapwood.Decider, task labelled.Task) sapwood.Decider {
	return countingDecider{m, rowCounter(len(task.Set.Examples))}
}

func (c countingDecider) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	c.count()
	return c.Decider.Decide(ctx, request)
}

func (d *decideFlags) evaluateTasks(ctx context.Context, m sapwood.Decider, tasks []labelled.Task) error {
	var panels []labelled.Panel
	for _, task := range tasks {
		report, err := task.Evaluate(ctx, counting(m, task))
		if err != nil {
			return err
		}
		if err := d.printReport(task.Question.Name, report, task.Set.Labels); err != nil {
			return err
		}
		panels = append(panels, labelled.Panel{Title: task.Question.Name, Report: report})
	}
	return d.writeChart(panels)
}

// fitTasks saves each question as it is fitted, and goes on past one that has too few rows.
func (d *decideFlags) fitTasks(ctx context.Context, m sapwood.Decider, identity questions.Model, tasks []labelled.Task,
	saved *questions.Calibrations,
) error {
	var panels []labelled.Panel
	var unfit []error
	for _, task := range tasks {
		q := task.Question
		fit, err := task.Fit(ctx, counting(m, task), d.errorRate)
		if errors.Is(err, labelled.ErrTooFewRows) {
			unfit = append(unfit, fmt.Errorf("fit %q: %w", q.Name, err))
			continue
		}
		if err != nil {
			return err
		}
		saved.Set(q, identity, fit.Calibration)
		if err := saved.Write(d.calibration); err != nil {
			return err
		}
		notice("saved %q in %s, with the temperature %.2f and the threshold %.4f; its figures are cross-validated",
			q.Name, d.calibration, fit.Calibration.Temperature, fit.Calibration.Threshold)
		if q.Threshold != 0 {
			notice("%q has a threshold in %s; remove that to use the fitted one", q.Name, d.file)
		}
		if err := d.printReport(q.Name, fit.After, task.Set.Labels); err != nil {
			return err
		}
		panels = append(panels,
			labelled.Panel{Title: "Before: " + q.Name, Report: fit.Before}, labelled.Panel{Title: "Cross-validated: " + q.Name, Report: fit.After})
	}
	return errors.Join(append(unfit, d.writeChart(panels))...)
}

// checkChart lets a chart replace only another, and learns before the work whether its folder is there.
func (d *decideFlags) checkChart() error {
	if _, err := os.Stat(d.chart); err == nil && !strings.EqualFold(filepath.Ext(d.chart), ".svg") {
		return fmt.Errorf("the chart would replace %s; give it a name that ends in .svg", d.chart)
	}
	_, err := os.Stat(filepath.Dir(d.chart))
	return err
}

func (d *decideFlags) writeChart(panels []labelled.Panel) error {
	if d.chart == "" || len(panels) == 0 {
		return nil
	}
	var svg bytes.Buffer
	if err := labelled.WriteChart(&svg, panels...); err != nil {
		return err
	}
	return os.WriteFile(d.chart, svg.Bytes(), 0o666)
}

func (d *decideFlags) printReport(name string, report *labelled.Report, labels []string) error {
	if d.json {
		return printJSONLine(map[string]any{
			"name": name, "accuracy": report.Accuracy(), "calibration_error": report.CalibrationError(), "sure": report.Sure(),
			"in_scope": report.InScopeAccuracy(), "out_of_scope": report.OutOfScopeRecall(),
			"median_seconds": report.MedianTime().Seconds(), "mean_seconds": report.MeanTime().Seconds(),
		})
	}
	fmt.Fprintf(stdout, "== %s\n", cellOf(name))
	err := printEvaluation(report, labels)
	fmt.Fprintln(stdout)
	return err
}
