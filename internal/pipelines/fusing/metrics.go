package fusing

import "credence/internal/fusion"

// metrics judges a set of windows. The counts let sets be pooled.
type metrics struct {
	F1               float64 `json:"f1" label:"F1"`
	Precision        float64 `json:"precision" label:"Precision"`
	Recall           float64 `json:"recall" label:"Recall"`
	Accuracy         float64 `json:"accuracy" label:"Accuracy"`
	Wrong            int     `json:"wrong" label:"Wrong"`
	Windows          int     `json:"windows" label:"Windows"`
	TruePositives    int     `json:"true_positives" label:"TP"`
	FalsePositives   int     `json:"false_positives" label:"FP"`
	FalseNegatives   int     `json:"false_negatives" label:"FN"`
	TrueNegatives    int     `json:"true_negatives" label:"TN"`
	UndecidedAttacks int     `json:"undecided_attacks" label:"Undecided attacks"`
	UndecidedNormals int     `json:"undecided_normals" label:"Undecided normal"`
	Ties             int     `json:"ties" label:"Ties"`
}

func metricsOf(c fusion.Counts) metrics {
	return metrics{
		c.F1(), c.Precision(), c.Recall(), c.Accuracy(), c.Wrong(), c.Windows(),
		c.TruePositives, c.FalsePositives, c.FalseNegatives, c.TrueNegatives, c.UndecidedAttacks, c.UndecidedNormals, c.Ties,
	}
}

func (m metrics) counts() fusion.Counts {
	return fusion.Counts{
		TruePositives: m.TruePositives, FalsePositives: m.FalsePositives, FalseNegatives: m.FalseNegatives, TrueNegatives: m.TrueNegatives,
		UndecidedAttacks: m.UndecidedAttacks, UndecidedNormals: m.UndecidedNormals, Ties: m.Ties,
	}
}

// pool judges the windows of all rows together.
func pool(rows []row) metrics {
	var total fusion.Counts
	for _, row := range rows {
		total = total.Add(row.Result.counts())
	}
	return metricsOf(total)
}
