package classify

import "math"

// Sigmoid maps a margin to the probability 1/(1+exp(−Slope·margin−Offset)).
type Sigmoid struct {
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

func (s Sigmoid) at(margin float64) float64 { return 1 / (1 + math.Exp(-s.Slope*margin-s.Offset)) }

// marginVotes counts the rows that had one margin.
type marginVotes struct {
	margin float64
	Votes
}

// fitSigmoid is Platt's scaling, by Newton's method with backtracking (Lin, Lin
// and Weng, 2007). With one class it gives that class's probability exactly.
func fitSigmoid(margins []marginVotes) Sigmoid {
	var attacks, normals float64
	for _, m := range margins {
		attacks, normals = attacks+float64(m.Attacks), normals+float64(m.Rows-m.Attacks)
	}
	if attacks == 0 || normals == 0 {
		return Sigmoid{Offset: math.Copysign(1000, attacks-normals)}
	}
	loss := plattLoss{margins, (attacks + 1) / (attacks + 2), 1 / (normals + 2)}
	s := Sigmoid{Offset: math.Log((attacks + 1) / (normals + 1))}
	value, newton, descent := loss.at(s)
	for tries, length := 0, 1.0; tries < 200 && descent*length > 1e-10; tries++ {
		next := Sigmoid{s.Slope + length*newton.Slope, s.Offset + length*newton.Offset}
		if v, n, d := loss.at(next); v < value-1e-4*length*descent {
			s, value, newton, descent, length = next, v, n, d, 1
		} else {
			length /= 2
		}
	}
	return s
}

// plattLoss is the cross-entropy against targets drawn in from 1 and 0.
type plattLoss struct {
	margins                    []marginVotes
	attackTarget, normalTarget float64
}

// at returns the loss, Newton's step, and the rate at which the loss falls along it.
func (l plattLoss) at(s Sigmoid) (value float64, newton Sigmoid, descent float64) {
	var bySlope, byOffset, mixed float64
	slopes, offsets := 1e-9, 1e-9 // the Hessian's diagonal, kept positive
	for _, m := range l.margins {
		rows, z := float64(m.Rows), s.Slope*m.margin+s.Offset
		target := float64(m.Attacks)*l.attackTarget + float64(m.Rows-m.Attacks)*l.normalTarget
		odds := math.Exp(-math.Abs(z))
		value += rows*(nonNegative(z)+math.Log(1+odds)) - target*z
		p := 1 / (1 + odds)
		curvature := rows * p * p * odds
		if z < 0 {
			p *= odds
		}
		miss := target - rows*p
		bySlope, byOffset = bySlope+miss*m.margin, byOffset+miss
		slopes, mixed, offsets = slopes+curvature*m.margin*m.margin, mixed+curvature*m.margin, offsets+curvature
	}
	determinant := slopes*offsets - mixed*mixed
	newton = Sigmoid{(offsets*bySlope - mixed*byOffset) / determinant, (slopes*byOffset - mixed*bySlope) / determinant}
	return value, newton, newton.Slope*bySlope + newton.Offset*byOffset
}
