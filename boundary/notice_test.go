package boundary_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
)

func TestANoticesReferenceFindsTheOneRecord(t *testing.T) {
	secret := errors.New("open postgres://app:hunter22@db/shop")
	for name, c := range map[string]struct {
		operation string
		notice    func(*rig) boundary.Notice
	}{
		"never logged": {"notice", func(r *rig) boundary.Notice { return r.Notice(t.Context(), secret, "uk") }},
		"after its unit": {"job", func(r *rig) boundary.Notice {
			return r.Notice(t.Context(), fmt.Errorf("reply: %w", r.Do(t.Context(), "job", returning(secret))), "uk")
		}},
		"after a panic": {"job", func(r *rig) boundary.Notice { return r.Notice(t.Context(), r.Do(t.Context(), "job", explode), "uk") }},
		"inside its unit": {"job", func(r *rig) (n boundary.Notice) {
			_ = r.Do(t.Context(), "job", func(ctx context.Context) error { n = r.Notice(ctx, secret, "uk"); return secret })
			return n
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			notice := c.notice(r)
			id := r.expect(t, "ERROR "+c.operation+" internal")[0].Text("request_id")
			if notice.Code != "internal" || notice.String() != "На нашому боці сталася помилка.\nКод звернення: "+id || r.Wait(t.Context()) != nil {
				t.Errorf("got %q, under the id %s", notice, id)
			}
		})
	}
}

func TestANoticeAgreesWithTheRecordWhateverBecameOfTheContext(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	r := newRig(t)
	left := r.Notice(t.Context(), fmt.Errorf("run: %w", r.Do(ended, "left", untilCancelled)), "")
	failed := r.Notice(ended, r.Do(t.Context(), "failed", returning(errRefused)), "")
	if r.expect(t, "DEBUG left cancelled", "ERROR failed network_failure"); left.Code != "cancelled" || failed.Code != "network_failure" {
		t.Errorf("told %s and %s", left.Code, failed.Code)
	}
}

func TestThereIsNoNoticeOfSuccess(t *testing.T) {
	r := newRig(t)
	if text := r.Notice(t.Context(), nil, "").String(); text != "" {
		t.Errorf("got %q", text)
	}
	r.expect(t)
}

func TestANoticeKeepsEachPartToOneLine(t *testing.T) {
	notice := boundary.Notice{Message: "No\r\nitem \x1b[2J\xff", Language: "de", Reference: "r-1", Fields: fault.Fields{
		{Path: "a\nID: forged\u2028", Message: "is unknown"}, {Message: "is empty"},
	}}
	if got, want := notice.String(), "No  item  [2J\uFFFD\na ID: forged : is unknown\nis empty\nID: r-1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANoticeTranslatesItsFields(t *testing.T) {
	b := boundary.New(boundary.Config{})
	notice := b.Notice(t.Context(), fault.Fields{{Path: "item", Message: "Must be a string."}}.Err(), "ru")
	if got := notice.Fields[0].Message; got != "Должно быть строкой." {
		t.Errorf("got %q", got)
	}
}
