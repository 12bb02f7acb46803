//! Where Redis is, and how to get in.

use std::str::FromStr;

use url::Url;

const PASSWORD_VARIABLE: &str = "THRONG_REDIS_PASSWORD";
const CA_VARIABLE: &str = "THRONG_REDIS_CA";

/// No message repeats the URL, which may hold a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadAddress {
    #[error(
        "write --redis like redis://HOST:PORT, redis+sentinel://HOST:PORT,HOST:PORT/MASTER or \
         redis+cluster://HOST:PORT,HOST:PORT, with rediss for TLS"
    )]
    Malformed,
    #[error("--redis holds a password, which other users could read; put it in {PASSWORD_VARIABLE}")]
    HoldsPassword,
    #[error("cannot read the file that {CA_VARIABLE} names: {0}")]
    Authority(String),
}

/// `redis[s][+sentinel|+cluster]://[USER@]HOST[:PORT][,HOST[:PORT]...][/MASTER][/DATABASE]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedisAddress {
    pub(super) topology: Topology,
    pub(super) hosts: Vec<(String, u16)>,
    pub(super) uses_tls: bool,
    pub(super) user: Option<String>,
    pub(super) database: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Topology {
    Single,
    Sentinel { master: String },
    Cluster,
}

#[derive(Clone, Default)]
pub struct RedisSecrets {
    pub password: Option<String>,
    pub sentinel_password: Option<String>,
    /// The PEM certificates to trust in place of the system's.
    pub authority: Option<Vec<u8>>,
}

impl RedisSecrets {
    pub fn from_environment() -> Result<Self, BadAddress> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let authority = variable(CA_VARIABLE).map(std::fs::read).transpose();
        Ok(Self {
            password: variable(PASSWORD_VARIABLE),
            sentinel_password: variable("THRONG_SENTINEL_PASSWORD"),
            authority: authority.map_err(|error| BadAddress::Authority(error.to_string()))?,
        })
    }
}

impl FromStr for RedisAddress {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        use BadAddress::Malformed;
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("redis", text.trim()));
        let (user, rest) = rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
        if user.is_some_and(|user| user.contains(':')) {
            return Err(BadAddress::HoldsPassword);
        }
        let mut parts = rest.split('/').filter(|part| !part.is_empty());
        let hosts = parts.next().ok_or(Malformed)?;
        let scheme = scheme.to_ascii_lowercase();
        let (transport, topology) = scheme.split_once('+').unwrap_or((&scheme, ""));
        let (topology, default_port) = match topology {
            "" if !hosts.contains(',') => (Topology::Single, 6379),
            "sentinel" => (Topology::Sentinel { master: parts.next().ok_or(Malformed)?.to_owned() }, 26379),
            "cluster" => (Topology::Cluster, 6379),
            _ => return Err(Malformed),
        };
        let host = |host: &str| {
            let url = Url::parse(&format!("redis://{}", host.trim())).ok().filter(|url| url.query().is_none())?;
            Some((url.host_str()?.trim_matches(['[', ']']).to_owned(), url.port().unwrap_or(default_port)))
        };
        let address = Self {
            topology,
            hosts: hosts.split(',').map(host).collect::<Option<_>>().ok_or(Malformed)?,
            uses_tls: transport == "rediss",
            user: user.filter(|user| !user.is_empty()).map(str::to_owned),
            database: parts.next().map_or(Ok(0), str::parse).map_err(|_| Malformed)?,
        };
        (matches!(transport, "redis" | "rediss") && parts.next().is_none()).then_some(address).ok_or(Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_and_a_password_is_refused() {
        let address: RedisAddress = "rediss+sentinel://app@a,[::1]:5/main/2".parse().unwrap();
        let hosts = vec![("a".to_owned(), 26379), ("::1".to_owned(), 5)];
        let (topology, user) = (Topology::Sentinel { master: "main".to_owned() }, Some("app".to_owned()));
        assert_eq!(address, RedisAddress { topology, hosts, uses_tls: true, user, database: 2 });
        assert_eq!("cache:6379".parse::<RedisAddress>(), "redis://@cache/".parse());
        assert_eq!("redis+cluster://a:1,b:2".parse::<RedisAddress>().unwrap().hosts.len(), 2);

        assert_eq!("redis://:p/w@d@a".parse::<RedisAddress>(), Err(BadAddress::HoldsPassword));
        for wrong in ["", "http://a", "redis://a,b", "redis+sentinel://a", "redis://a:x", "redis://a/x", "redis://a?b"]
        {
            assert_eq!(wrong.parse::<RedisAddress>(), Err(BadAddress::Malformed), "{wrong}");
        }
    }
}
