package netfile

// goals marks the attacker's goals. MulVAL's files do not, but it numbers each
// goal before what the goal needs: so a goal is a fact that no earlier one needs.
func (p *proof) goals() []bool {
	goals, needed := make([]bool, len(p.vertices)), make([]bool, len(p.vertices))
	for i, v := range p.vertices {
		if v.Type != derivedFact || needed[i] {
			continue
		}
		goals[i], needed[i] = true, true
		for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
			for _, need := range p.needs[queue[0]] {
				if !needed[need] {
					needed[need], queue = true, append(queue, need)
				}
			}
		}
	}
	return goals
}

// earliest returns the vertices in the order in which an attacker can first
// reach them, followed by any that are out of reach.
func (p *proof) earliest() []int {
	var order []int
	waiting := make([]int, len(p.vertices))
	for i, v := range p.vertices {
		switch v.Type {
		case givenFact:
			order = append(order, i)
		case derivedFact:
			waiting[i] = 1
		case rule:
			waiting[i] = len(p.needs[i])
		}
	}
	for at := 0; at < len(order); at++ {
		for _, next := range p.feeds[order[at]] {
			if waiting[next]--; waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	for i := range waiting {
		if waiting[i] > 0 {
			order = append(order, i)
		}
	}
	return order
}
