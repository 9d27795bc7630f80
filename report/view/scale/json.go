package scale

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/scaling"
	"commprof/internal/words"
	"commprof/report/document"
)

// JSON is a study with its notes put into words, and its models into formulas.
type JSON struct {
	*scaling.Study
	Models []Model  `json:"models"`
	Notes  []string `json:"notes"`
}

// Model is a model and its formula.
type Model struct {
	*scaling.Model
	Formula string `json:"formula"`
}

// JSONOf words a study for programs.
func JSONOf(study *scaling.Study) JSON {
	models := document.Each(study.Models, func(model *scaling.Model) Model { return Model{model, formula(model)} })
	return JSON{study, models, Notes(study.Notes)}
}

// Notes says each thing once.
func Notes(notes []scaling.Note) []string {
	said := []string{}
	for _, note := range notes {
		if text := noteText(note); !slices.Contains(said, text) {
			said = append(said, text)
		}
	}
	return said
}

func noteText(n scaling.Note) string {
	leftOut, programs := fmt.Sprintf("A run of %s in %s is left out: ", words.Counted(n.Ranks, "rank"), n.Name), scaling.Quoted(n.Names)
	series := document.Each(document.First(n.Series, 3), func(s *scaling.Series) string {
		return fmt.Sprintf("%.60q of %.60q", s.Metric, s.Callpath)
	})
	return map[scaling.NoteKind]string{
		scaling.NoProgram:     fmt.Sprintf("%s is left out: no MPI program was measured, and `commprof report %[1]s` says why.", n.Name),
		scaling.GivenTwice:    "A run in " + n.Name + " is given twice, and counts once.",
		scaling.Killed:        leftOut + "it did not reach MPI_Finalize.",
		scaling.StillRunning:  leftOut + "it is still running.",
		scaling.Suspended:     leftOut + "its times may include a suspension.",
		scaling.RanksMissing:  leftOut + "some of its ranks were not measured.",
		scaling.MixedPrograms: "The runs are of different programs (" + programs + "), and are modelled as one. Choose one with --program.",
		scaling.OtherPrograms: "Runs of " + programs + " are left out. Choose another program with --program.",
		scaling.Crowded: fmt.Sprintf("Ranks had to wait for a core in %d of the runs, the smallest with %s, "+
			"so those times say little about the program. Counts and bytes are not affected.", n.Count, words.Counted(n.Ranks, "rank")),
		scaling.TooFewPoints: fmt.Sprintf("%d series with fewer than %d points cannot be modelled, such as %s. "+
			"Names that differ at all are series of their own.", len(n.Series), scaling.LeastValues, strings.Join(series, " and ")),
		scaling.TakenToInclude: fmt.Sprintf("A callpath that is close to the sum of those below it, "+
			"such as %.60q, is taken to include them.", n.Name),
		scaling.PartsAddedUp: "Some parts grow faster than the whole run has yet shown, so the forecast adds up their models.",
		scaling.PartsFarAbove: "The parts' forecasts add up to far more than the whole run's. " +
			"Some of their models may be poor, or the whole run's is too low: a larger run would tell.",
		scaling.NoModelFits: "No model fits well: the best is off by " + words.Percent(n.Share) + " on a point that is left out. " +
			"The runs may be noisy, or change their behaviour within this range.",
		scaling.TimesNotPositive: "There is no efficiency, as some times are not above 0.",
		scaling.RanksUnknown:     "There is no efficiency, as no parameter is known to count ranks. Name it with --ranks-are.",
		scaling.SizeMayBePerRank: fmt.Sprintf("More ranks did not shorten the work. "+
			"If %.60q is each rank's part and not the whole problem, add --scaling weak.", n.Name),
		scaling.SizeIsPerRank: "The size falls as the ranks grow, so it is taken to be each rank's part of one problem.",
		scaling.SizePerRankVaries: "The size for each rank is not the same in all runs. " +
			"The efficiency is right only if each rank's work is, as when the size is an edge's length.",
	}[n.Kind]
}

func formula(m *scaling.Model) string {
	var parts []string
	if m.Constant != 0 || len(m.Terms) == 0 {
		parts = append(parts, short(m.Constant))
	}
	for _, term := range m.Terms {
		above, below := short(term.Coefficient), ""
		for _, factor := range term.Factors {
			if factor.Exponent > 0 {
				above += " * " + power(factor.Parameter, factor.Exponent)
			} else if factor.Exponent < 0 {
				below += " / " + power(factor.Parameter, -factor.Exponent)
			}
			if factor.LogExponent > 0 {
				above += " * " + power("log2("+factor.Parameter+")", float64(factor.LogExponent))
			}
		}
		parts = append(parts, above+below)
	}
	return strings.ReplaceAll(strings.Join(parts, " + "), " + -", " - ")
}

func short(value float64) string {
	if size := math.Abs(value); size >= 100 && size < 1e6 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'g', 3, 64))
}

func power(base string, exponent float64) string {
	for below := 2.0; exponent != math.Trunc(exponent) && below <= 5; below++ {
		if above := math.Round(exponent * below); math.Abs(above-exponent*below) < 1e-9 {
			return fmt.Sprintf("%s^(%g/%g)", base, above, below)
		}
	}
	if exponent == 1 {
		return base
	}
	return fmt.Sprintf("%s^%g", base, exponent)
}
