package fault_test

import (
	"context"
	"fmt"
	"log"

	"github.com/staunch/staunch/fault"
)

func ExampleCatalog_Localize() {
	catalog, err := fault.NewCatalog(fault.Config{
		Rules: []fault.Rule{
			fault.As(fault.Entry{Code: "insufficient_funds", Kind: fault.FailedPrecondition, Message: "Only {available} is available."},
				func(e *FundsError) fault.Detail {
					return fault.Detail{Data: map[string]string{"available": e.Available}}
				}),
		},
		Translations: map[string]map[string]string{
			"uk": {"insufficient_funds": "Доступно лише {available}."},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	v := catalog.Classify(context.Background(), &FundsError{Available: "3.50"})
	fmt.Println(catalog.Localize(v, "uk-UA, en;q=0.5"))
	// Output: Доступно лише 3.50. uk
}

func ExampleCatalog_LocalizeFields() {
	catalog, err := fault.NewCatalog(fault.Config{
		FieldTranslations: map[string]map[string]string{
			"uk": {"must be at least {min}": "має бути щонайменше {min}"},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	fields := fault.Fields{{Path: "quantity", Code: "too_small", Message: "must be at least 1"}}
	fmt.Println(catalog.LocalizeFields(fields, "uk")[0].Message)
	// Output: має бути щонайменше 1
}
