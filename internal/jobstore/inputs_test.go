package jobstore_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

func TestAnInputsMarkOutlastsACrashUntilItIsUploadedAgain(t *testing.T) {
	s, id := storetest.Open(t), strings.Repeat("a", 64)
	storetest.Must(t, s.PutInput(history.Input{ID: id, Size: 5, Name: "data.csv"}, ""))
	s.Clock.Add(24 * time.Hour)
	for range 2 {
		if marked, err := s.MarkSpentInputs(); err != nil || !slices.Equal(marked, []string{id}) {
			t.Fatalf("marked %v, %v", marked, err)
		}
		s.Crash()
	}
	if input, _ := s.View().Input(id); !input.Marked {
		t.Fatal("the mark is lost")
	}
	storetest.Must(t, s.PutInput(history.Input{ID: id, Size: 5}, ""))
	marked, err := s.MarkSpentInputs()
	if input, _ := s.View().Input(id); err != nil || marked != nil || input.Name != "data.csv" || s.View().InputBytes != 5 {
		t.Errorf("marked %v, %v; the file is %+v", marked, err, input)
	}
}

func TestUploadURLsAreBounded(t *testing.T) {
	s := storetest.Open(t)
	for i := range prune.MaxUploadURLs {
		_, err := s.PutUploadURL(strconv.Itoa(i))
		storetest.Must(t, err)
	}
	_, err := s.PutUploadURL("one too many")
	if _, ok := errors.AsType[*jobstore.LimitError](err); !ok {
		t.Errorf("got %v", err)
	}
	s.Clock.Add(time.Hour)
	if _, err := s.PutUploadURL("after they expired"); err != nil || s.View().UploadURLCount() != 1 {
		t.Errorf("%d URLs, %v", s.View().UploadURLCount(), err)
	}
}
