//! The town's plan: where one can walk, and the shortest way from place to place.

use std::f64::consts::TAU;

use glam::DVec2;

/// An index into the plan's junctions.
pub(super) type Junction = usize;

/// The junction in the middle of the market square.
pub(super) const MARKET: Junction = 0;
const MARKET_RADIUS: f64 = 20.0;
const RING_JUNCTIONS: usize = 24;
const RING_RADIUS: f64 = 70.0;
/// The streets along the town wall run this far from the market.
const RAMPART_DISTANCE: f64 = 120.0;

/// Everything within `half_width` of a segment. Outside all streets there are walls.
#[derive(Clone, Copy, Debug)]
struct Street {
    ends: [DVec2; 2],
    half_width: f64,
}

impl Street {
    fn nearest(&self, point: DVec2) -> DVec2 {
        let [from, to] = self.ends;
        let along = (point - from).dot(to - from) / from.distance_squared(to).max(1e-9);
        let on_axis = from.lerp(to, along.clamp(0.0, 1.0));
        if point.distance(on_axis) <= self.half_width {
            point
        } else {
            on_axis + (point - on_axis).clamp_length_max(self.half_width)
        }
    }
}

/// A market square, a ring road, a square of streets along the town wall, spokes between them, and shops.
///
/// It is the same for every seed, so that what is learned from one run applies to the next.
#[derive(Debug, Default)]
pub(super) struct Streets {
    streets: Vec<Street>,
    positions: Vec<DVec2>,
    /// Within this distance of a junction one is inside every street that meets there.
    clearances: Vec<f64>,
    /// `routes[from][to]`: the length of the shortest way, and the first junction on it.
    routes: Vec<Vec<(f64, Junction)>>,
    /// The ring road, in order.
    pub ring: Vec<Junction>,
    /// The streets along the town wall, in order.
    pub rampart: Vec<Junction>,
    /// Rooms, each at the end of its own alley.
    pub shops: Vec<Junction>,
}

impl Streets {
    pub fn new() -> Self {
        let mut plan = Self::default();
        plan.add_junction(DVec2::ZERO);
        plan.add_room(MARKET, MARKET_RADIUS);
        let on_ring = |index: usize| DVec2::from_angle(TAU * index as f64 / RING_JUNCTIONS as f64);
        plan.ring = (0..RING_JUNCTIONS).map(|index| plan.add_junction(on_ring(index) * RING_RADIUS)).collect();
        plan.add_loop(&plan.ring.clone(), 5.0);

        for index in (0..RING_JUNCTIONS).step_by(3) {
            let outward = on_ring(index);
            let gate = plan.add_junction(outward / outward.abs().max_element() * RAMPART_DISTANCE);
            plan.rampart.push(gate);
            plan.add_street(plan.ring[index], gate, 3.5);
            plan.add_shop(plan.ring[index + 1], on_ring(index + 1) * 18.0);
            if index % 2 == 0 {
                let halfway = plan.add_junction(outward * 42.0);
                plan.add_street(MARKET, halfway, 4.5);
                plan.add_street(halfway, plan.ring[index], 4.5);
                plan.add_shop(halfway, outward.perp() * 16.0);
            } else {
                plan.add_shop(gate, outward * 15.0);
            }
        }
        plan.add_loop(&plan.rampart.clone(), 4.0);
        plan.find_shortest_routes();
        plan
    }

    pub fn junctions(&self) -> usize {
        self.positions.len()
    }

    pub fn position(&self, junction: Junction) -> DVec2 {
        self.positions[junction]
    }

    pub fn clearance(&self, junction: Junction) -> f64 {
        self.clearances[junction]
    }

    /// Metres along the shortest way.
    pub fn distance(&self, from: Junction, to: Junction) -> f64 {
        self.routes[from][to].0
    }

    /// The first junction on the shortest way.
    pub fn next(&self, from: Junction, to: Junction) -> Junction {
        self.routes[from][to].1
    }

    /// Where a step from `from` towards `to` ends, after sliding along any wall. `street` caches the walker's street,
    /// which usually saves searching them all.
    pub fn walk(&self, from: DVec2, to: DVec2, street: &mut usize) -> DVec2 {
        if self.streets[*street].nearest(to) != to {
            let ends = self.streets.iter().map(|street| street.nearest(to)).enumerate();
            let in_reach = ends.filter(|(_, end)| end.distance(from) <= to.distance(from) + 1e-9);
            let nearest = in_reach.min_by(|a, b| a.1.distance_squared(to).total_cmp(&b.1.distance_squared(to)));
            *street = nearest.map_or(*street, |(index, _)| index);
        }
        self.streets[*street].nearest(to)
    }

    fn add_junction(&mut self, position: DVec2) -> Junction {
        let junction = self.positions.len();
        self.positions.push(position);
        self.clearances.push(f64::INFINITY);
        self.routes.push(Vec::new());
        for route in &mut self.routes {
            route.resize(junction + 1, (f64::INFINITY, junction));
        }
        self.routes[junction][junction] = (0.0, junction);
        junction
    }

    fn add_street(&mut self, a: Junction, b: Junction, half_width: f64) {
        let ends = [self.positions[a], self.positions[b]];
        self.streets.push(Street { ends, half_width });
        for (from, to) in [(a, b), (b, a)] {
            self.routes[from][to] = (ends[0].distance(ends[1]), to);
            self.clearances[from] = self.clearances[from].min(half_width);
        }
    }

    fn add_loop(&mut self, junctions: &[Junction], half_width: f64) {
        for (index, &junction) in junctions.iter().enumerate() {
            self.add_street(junction, junctions[(index + 1) % junctions.len()], half_width);
        }
    }

    fn add_room(&mut self, junction: Junction, radius: f64) {
        self.streets.push(Street { ends: [self.positions[junction]; 2], half_width: radius });
    }

    fn add_shop(&mut self, door: Junction, alley: DVec2) {
        let shop = self.add_junction(self.positions[door] + alley);
        self.add_street(door, shop, 2.5);
        self.add_room(shop, 6.0);
        self.shops.push(shop);
    }

    /// Floyd–Warshall.
    fn find_shortest_routes(&mut self) {
        let count = self.junctions();
        for via in 0..count {
            for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
                let length = self.distance(from, via) + self.distance(via, to);
                if length < self.distance(from, to) {
                    self.routes[from][to] = (length, self.next(from, via));
                }
            }
        }
    }
}
