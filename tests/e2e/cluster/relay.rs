//! A TCP relay on loopback, which stands in for a Kubernetes Service and for the network.

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub struct Relay {
    pub address: String,
    /// While this is set nothing passes, and nobody is told. What was sent arrives afterwards.
    pub is_cut: watch::Sender<bool>,
    _runtime: tokio::runtime::Runtime,
}

impl Relay {
    /// Each connection goes to the first of `servers` that takes it.
    pub fn to(servers: &[&str]) -> Self {
        let servers: Vec<String> = servers.iter().map(|url| url.trim_start_matches("http://").to_owned()).collect();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, (is_cut, cut)) = (format!("http://{}", listener.local_addr().unwrap()), watch::channel(false));
        runtime.spawn(async move {
            while let Ok((caller, _)) = listener.accept().await {
                tokio::spawn(pass(caller, servers.clone(), cut.clone()));
            }
        });
        Self { address, is_cut, _runtime: runtime }
    }
}

async fn pass(mut caller: TcpStream, servers: Vec<String>, mut cut: watch::Receiver<bool>) {
    for server in servers {
        let Ok(mut server) = TcpStream::connect(server).await else { continue };
        let mut copying = std::pin::pin!(copy_bidirectional(&mut caller, &mut server));
        while cut.wait_for(|is_cut| !is_cut).await.is_ok() {
            tokio::select! {
                _ = &mut copying => return,
                _ = cut.changed() => {}
            }
        }
    }
}
