//! Amounts of money, and the list prices of some models in US dollars for a million tokens in and out.

use throng_shared::model::Price;

pub fn price_of(model: &str) -> Option<Price> {
    let line = include_str!("prices.csv").lines().find_map(|line| line.strip_prefix(model)?.strip_prefix(','));
    parse_price(line?)
}

/// `2.50,10`
pub fn parse_price(text: &str) -> Option<Price> {
    let (input, output) = text.split_once(',')?;
    Some(Price { input: parse_dollars(input)?, output: parse_dollars(output)? })
}

/// In millionths, up to a million dollars.
pub fn parse_dollars(text: &str) -> Option<u64> {
    let dollars: f64 = text.trim().trim_start_matches('$').parse().ok()?;
    (0.0..=1e6).contains(&dollars).then(|| (dollars * 1e6).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_has_a_price() {
        assert_eq!(price_of("gpt-4o-mini"), Some(Price { input: 150_000, output: 600_000 }));
        assert_eq!((price_of("gpt-4"), price_of("gpt-5.4-pro")), (None, None));
    }
}
