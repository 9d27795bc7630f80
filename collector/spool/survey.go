package spool

import (
	"os"
	"path/filepath"
	"time"
)

// Survey is what a spool's folder holds.
type Survey struct {
	Parts, SetAside int
	Bytes           int64
	Oldest          time.Duration // of the parts
}

// SurveyOf reads the folder itself, because the spool's lock is held while a disk hangs.
func SurveyOf(folder string) (survey Survey, err error) {
	files, err := os.ReadDir(folder)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || file.Name()[0] == '.' { // just sent, or still being written
			continue
		}
		survey.Bytes += info.Size()
		if filepath.Ext(file.Name()) == suffix {
			survey.Parts++
			survey.Oldest = max(survey.Oldest, time.Since(info.ModTime()))
		} else {
			survey.SetAside++
		}
	}
	return survey, err
}
