//! The connection to Redis, which is made anew after a failure. Under Sentinel that also finds the new master.

use std::sync::Arc;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::sentinel::{SentinelClient, SentinelClientBuilder, SentinelServerType};
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, FromRedisValue, IntoConnectionInfo, RedisConnectionInfo,
    RedisError, RedisResult, ScriptInvocation, TlsCertificates, TlsMode,
};
use tokio::sync::Mutex;

use super::address::{RedisAddress, RedisSecrets, Topology};
use crate::store::{Result, StoreError};

/// Shorter than a caller's deadline, so that the caller learns the cause.
const DEADLINE: Duration = Duration::from_secs(4);

pub struct Link {
    state: Mutex<(Dialler, Option<Arc<Connection>>)>,
}

enum Dialler {
    Single(Client),
    Sentinel(SentinelClient),
    Cluster(Box<ClusterClient>),
}

enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl From<RedisError> for StoreError {
    fn from(error: RedisError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

/// Applies a builder's setter for each value that is there.
macro_rules! set {
    ($builder:ident: $($setter:ident($value:expr)),+) => {
        $(let $builder = match $value {
            Some(value) => $builder.$setter(value),
            None => $builder,
        };)+
    };
}

impl Dialler {
    fn new(address: &RedisAddress, secrets: RedisSecrets) -> RedisResult<Self> {
        let (RedisSecrets { password, sentinel_password, authority }, user) = (secrets, address.user.as_ref());
        let tls = address.uses_tls.then_some(TlsMode::Secure);
        let certificates = tls.map(|_| TlsCertificates { client_tls: None, root_cert: authority });
        let hosts: Vec<ConnectionAddr> = (address.hosts.iter().cloned())
            .map(|(host, port)| match tls {
                Some(_) => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
                None => ConnectionAddr::Tcp(host, port),
            })
            .collect();
        Ok(match &address.topology {
            Topology::Single => {
                let settings = RedisConnectionInfo::default().set_db(address.database.into());
                set!(settings: set_username(user), set_password(password));
                let info = hosts[0].clone().into_connection_info()?.set_redis_settings(settings);
                Self::Single(match certificates {
                    Some(certificates) => Client::build_with_tls(info, certificates)?,
                    None => Client::open(info)?,
                })
            }
            Topology::Sentinel { master } => {
                let builder = SentinelClientBuilder::new(hosts, master, SentinelServerType::Master)?
                    .set_client_to_redis_db(address.database.into());
                set!(builder:
                    set_client_to_redis_username(user),
                    set_client_to_redis_password(password),
                    set_client_to_redis_tls_mode(tls),
                    set_client_to_redis_certificates(certificates.clone()),
                    set_client_to_sentinel_password(sentinel_password),
                    set_client_to_sentinel_certificates(certificates)
                );
                Self::Sentinel(builder.build()?)
            }
            Topology::Cluster => {
                let builder = ClusterClient::builder(hosts).database_id(address.database.into());
                let builder = builder.connection_timeout(DEADLINE).response_timeout(DEADLINE);
                set!(builder: username(user), password(password), certs(certificates));
                Self::Cluster(Box::new(builder.build()?))
            }
        })
    }

    async fn dial(&mut self) -> RedisResult<Connection> {
        let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        Ok(match self {
            Self::Single(client) => {
                Connection::Single(client.get_multiplexed_async_connection_with_config(&config).await?)
            }
            Self::Sentinel(client) => Connection::Single(client.get_async_connection_with_config(&config).await?),
            Self::Cluster(client) => Connection::Cluster(client.get_async_connection().await?),
        })
    }
}

impl Link {
    pub fn new(address: &RedisAddress, secrets: RedisSecrets) -> Result<Self> {
        throng_proto::access::choose_cryptography();
        Ok(Self { state: Mutex::new((Dialler::new(address, secrets)?, None)) })
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.with(|connection| async move {
            match &*connection {
                Connection::Single(single) => command.query_async(&mut single.clone()).await,
                Connection::Cluster(cluster) => command.query_async(&mut cluster.clone()).await,
            }
        })
        .await
    }

    pub async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        self.with(|connection| async move {
            match &*connection {
                Connection::Single(single) => script.invoke_async(&mut single.clone()).await,
                Connection::Cluster(cluster) => script.invoke_async(&mut cluster.clone()).await,
            }
        })
        .await
    }

    async fn with<T, F>(&self, call: impl FnOnce(Arc<Connection>) -> F) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let mut used = None;
        let attempt = async {
            let mut state = self.state.lock().await;
            let connection = match &state.1 {
                Some(connection) => Arc::clone(connection),
                None => Arc::new(state.0.dial().await?),
            };
            (state.1, used) = (Some(Arc::clone(&connection)), Some(Arc::clone(&connection)));
            drop(state);
            Ok(call(connection).await?)
        };
        let silence = || Err(StoreError::Unavailable("it did not answer in time".to_owned()));
        let answer = tokio::time::timeout(DEADLINE, attempt).await.unwrap_or_else(|_| silence());
        // Whoever holds the lock may be dialling already, and if not, the next failure comes soon.
        if let Some(used) = used.filter(|_| answer.is_err())
            && let Ok(mut state) = self.state.try_lock()
        {
            state.1.take_if(|current| Arc::ptr_eq(current, &used));
        }
        answer
    }
}
