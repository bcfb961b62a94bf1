package surfaces_test

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newService(t *testing.T) (*staunch.Service, *testkit.Log) {
	catalog, err := fault.NewCatalog(fault.Config{Rules: rules})
	check(t, err)
	log := new(testkit.Log)
	svc, err := staunch.New(staunch.Config{Name: "shop", Errors: catalog, Logger: log.Logger()})
	check(t, err)
	return svc, log
}

func TestAnErrorMeansTheSameOnEverySurfaceAndGivesNothingAway(t *testing.T) {
	all := specimens(t)
	private := []string{wrapper, dependencyDetail}
	for _, specimen := range all {
		private = append(private, specimen.private...)
	}
	for _, specimen := range all {
		for _, surface := range surfaces {
			t.Run(specimen.name+"/"+surface.name, func(t *testing.T) {
				svc, log := newService(t)
				got := surface.send(t, svc, specimen.fail)
				if want := surface.shown(specimen.want); got.meaning != want {
					t.Errorf("got %+v, want %+v", got.meaning, want)
				}
				if leaked := found(got.received, private); leaked != nil {
					t.Errorf("the client received %q in:\n%q", leaked, got.received)
				}
				if !strings.Contains(got.received, specimen.want.message) {
					t.Errorf("the recording lacks the public message:\n%q", got.received)
				}
				records := log.Records()
				if len(records) != 1 || records[0].Text("request_id") != got.reference || records[0].Text("code") != specimen.want.code {
					t.Errorf("want one record of %s under the reference %q, got:\n%s", specimen.want.code, got.reference, log)
				}

				// The same search must succeed where nothing prevents it.
				exposed, want := surface.send(t, nil, specimen.fail), append([]string{wrapper}, specimen.private...)
				if leaked := found(exposed.received, want); !slices.Equal(leaked, want) {
					t.Errorf("an unprotected server gave away %q, want %q", leaked, want)
				}
			})
		}
	}
}

func TestADependencysDetailsAreFoundOnlyByDecodingAndNeverPassOn(t *testing.T) {
	// Not wrapped, so that it looks like the handler's own status.
	bare := askDependency(t, codes.NotFound)
	fail, private := func() error { return bare }, []string{dependencyMessage, dependencyDetail}

	var wire tap
	_, _ = unary(t, healthpb.NewHealthClient(dial(t, serveGRPC(t, fail), &wire))) // the recording is the result
	if leaked := found(wire.raw(), private); leaked != nil {
		t.Errorf("%q travelled as plain bytes, so this proves nothing about decoding", leaked)
	}
	if leaked := found(wire.http2(t), private); !slices.Equal(leaked, private) {
		t.Errorf("decoding found %q, want %q", leaked, private)
	}

	for _, surface := range surfaces {
		svc, _ := newService(t)
		if leaked := found(surface.send(t, svc, fail).received, private); leaked != nil {
			t.Errorf("%s: the client received %q", surface.name, leaked)
		}
	}
}

func found(received string, texts []string) (present []string) {
	for _, text := range texts {
		if strings.Contains(received, text) {
			present = append(present, text)
		}
	}
	return present
}
