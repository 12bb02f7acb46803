//! Redis with a password and TLS, behind Sentinel, as a cluster, full, and set up so that it will not do.

use std::time::Duration;

use throng_coordinator::store::*;

use crate::contract::{a_repeated_batch_is_stored_once, connect, opening, work};
use crate::eventually;
use crate::servers::{Certificate, Redis, free_port};

/// Settings and secrets for servers that speak only TLS and want a password.
struct Guarded {
    certificate: Certificate,
}

impl Guarded {
    fn new() -> Self {
        Self { certificate: Certificate::generate() }
    }

    fn tls(&self) -> String {
        let Certificate { file, key, .. } = &self.certificate;
        format!(
            "port 0\ntls-port PORT\ntls-cert-file {file}\ntls-key-file {key}\ntls-ca-cert-file {file}\n\
             tls-auth-clients no\ntls-replication yes\nrequirepass sesame\n"
        )
    }

    fn server(&self, settings: &str) -> Redis {
        Redis::start(&format!("{}masterauth sesame\nrepl-diskless-sync-delay 0\n{settings}", self.tls()))
    }

    fn ask(&self, redis: &Redis, command: &str) -> String {
        redis.ask(&format!("--tls --cacert {} -a sesame --no-auth-warning {command}", self.certificate.file))
    }

    fn secrets(&self) -> RedisSecrets {
        let (password, authority) = (Some("sesame".to_owned()), std::fs::read(&self.certificate.file).ok());
        RedisSecrets { sentinel_password: password.clone(), password, authority }
    }

    async fn connect(&self, url: &str) -> RedisStore {
        let address = url.parse().unwrap();
        eventually("Redis answers", async || RedisStore::connect(&address, self.secrets()).await.ok()).await
    }
}

#[tokio::test]
async fn a_password_and_a_certificate_are_both_checked() {
    let guarded = Guarded::new();
    let redis = guarded.server("");
    let url = format!("rediss://127.0.0.1:{}/3", redis.port);
    a_repeated_batch_is_stored_once(&guarded.connect(&url).await).await;
    assert!(guarded.ask(&redis, "-n 3 keys *").contains("throng:1:{c}:results"));

    let wrong_password = RedisSecrets { password: Some("barley".to_owned()), ..guarded.secrets() };
    let wrong_authority = RedisSecrets { authority: Guarded::new().secrets().authority, ..guarded.secrets() };
    for (secrets, cause) in [(wrong_password, "wrongpass"), (wrong_authority, "certificate")] {
        let error = RedisStore::connect(&url.parse().unwrap(), secrets).await.err().unwrap().to_string();
        assert!(error.to_lowercase().contains(cause) && !error.contains("barley"), "{error}");
    }
}

#[tokio::test]
async fn sentinel_leads_to_the_new_master_which_has_the_leases() {
    let guarded = Guarded::new();
    let mut master = guarded.server("");
    let replica = guarded.server(&format!("replicaof 127.0.0.1 {}", master.port));
    let is_linked = || guarded.ask(&replica, "info replication").contains("master_link_status:up");
    eventually("the replica follows", async || is_linked().then_some(())).await;
    let sentinel = Redis::sentinel(&format!(
        "{}sentinel monitor main 127.0.0.1 {} 1\nsentinel auth-pass main sesame\n\
         sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000",
        guarded.tls(),
        master.port
    ));
    let store = guarded.connect(&format!("rediss+sentinel://127.0.0.1:{}/main", sentinel.port)).await;
    store.create("c", opening(vec![work(0, "a")])).await.unwrap();
    let held = vec![store.lease("c", &[1, 0]).await.unwrap().remove(0).0];
    let is_ready = || {
        guarded.ask(&sentinel, "sentinel replicas main").contains("master-link-status\nok")
            && guarded.ask(&replica, "xpending throng:1:{c}:queue-0 workers").starts_with('1')
    };
    eventually("the replica can take over", async || is_ready().then_some(())).await;

    master.kill();
    let batch = throng_proto::Batch { campaign: "c".to_owned(), records: vec!["x".into()], held, ..Default::default() };
    let reply = eventually("the replica takes over", async || store.exchange(batch.clone()).await.ok()).await;
    assert!(reply.lost.is_empty());
    assert_eq!(store.results("c", 0).await.unwrap(), ["first", "x"]);
}

#[tokio::test]
async fn a_cluster_spreads_campaigns_and_keeps_each_in_one_slot() {
    let (guarded, buses) = (Guarded::new(), [free_port(), free_port()]);
    let nodes = buses.map(|bus| guarded.server(&format!("cluster-enabled yes\ntls-cluster yes\ncluster-port {bus}")));
    guarded.ask(&nodes[0], "cluster addslotsrange 0 8191");
    guarded.ask(&nodes[1], "cluster addslotsrange 8192 16383");
    guarded.ask(&nodes[0], &format!("cluster meet 127.0.0.1 {} {}", nodes[1].port, buses[1]));
    let is_formed = || nodes.iter().all(|node| guarded.ask(node, "cluster info").contains("cluster_state:ok"));
    eventually("the cluster forms", async || is_formed().then_some(())).await;

    let store = guarded.connect(&format!("rediss+cluster://127.0.0.1:{}", nodes[0].port)).await;
    a_repeated_batch_is_stored_once(&store).await;
    let keys = nodes.each_ref().map(|node| guarded.ask(node, "keys *:results"));
    assert_eq!(keys, ["throng:1:{c}:results\n", "throng:1:{other}:results\n"]);
}

#[tokio::test]
async fn a_server_that_is_too_old_or_evicts_is_refused_at_the_start() {
    // Taking the command away simulates Redis 6.0.
    for (settings, cause) in [
        ("rename-command SMISMEMBER \"\"", "6.2 or later"),
        ("maxmemory 1gb\nmaxmemory-policy allkeys-lru", "noeviction"),
    ] {
        let redis = Redis::start(settings);
        eventually("Redis has loaded", async || redis.ask("ping").contains("PONG").then_some(())).await;
        let refusal = RedisStore::connect(&redis.url().parse().unwrap(), RedisSecrets::default()).await.err().unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[tokio::test]
async fn a_full_redis_takes_no_results_and_still_lets_a_campaign_end() {
    let redis = Redis::start("");
    // So short a term makes every look at the campaign write down its time.
    let store = connect(&redis).await.with_lease_term(Duration::from_millis(1));
    store.create("c", opening(vec![work(0, "a")])).await.unwrap();
    redis.ask("config set maxmemory 1");
    let batch = throng_proto::Batch { campaign: "c".to_owned(), records: vec!["x".into()], ..Default::default() };
    assert!(store.exchange(batch).await.unwrap_err().to_string().contains("maxmemory"));

    assert!(store.claim_artifacts("name").await.unwrap() && store.campaign("c").await.unwrap().is_open);
    store.offer("c", vec![work(0, "b")]).await.unwrap();
    store.close("c", "last".into(), None).await.unwrap();
    assert_eq!(store.results("c", 0).await.unwrap(), ["first", "last"]);
    store.expire("c", Duration::ZERO).await.unwrap();
    assert_eq!(redis.ask("keys throng:1:{c}*").trim(), "");
}
