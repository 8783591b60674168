package labelled_test

import (
	"cmp"
	"context"
	"fmt"
	"log"

	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/intents"
	"github.com/sapwood/sapwood/tree/dialog"
)

func ExampleEvaluate() {
	known, err := intents.Read("testdata/intents.yaml")
	if err != nil {
		log.Fatal(err)
	}
	classifier, err := dialog.NewClassifier(nil, known, 0) // with no model, it knows only the examples
	if err != nil {
		log.Fatal(err)
	}
	set, err := labelled.ReadCSV("testdata/messages.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	set.Relabel([]string{"weather", "play music"}, intents.Unhandled)

	report, err := labelled.Evaluate(context.Background(), set, func(ctx context.Context, text string) (string, float64, error) {
		found, err := classifier.Classify(ctx, text)
		return cmp.Or(found.Intent, intents.Unhandled), found.Probability, err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Accuracy(), report.Precision("weather"), report.Recall("weather"), report.Confusions())
	// Output: 80.0% 100.0% 66.7% [{weather unhandled 1}]
}
