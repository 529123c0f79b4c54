//! Encrypts a connection and checks the server, as `sslmode` says. Unless it is set, a remote server must prove itself.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;

use super::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    None,
    /// The certificate comes from a trusted authority.
    Authority,
    /// It also names the host.
    Host,
}

fn demands(settings: &Settings) -> Result<(SslMode, Proof), String> {
    let has_roots = settings.get("sslrootcert").is_some();
    Ok(match settings.get("sslmode") {
        _ if settings.is_socket() => (SslMode::Disable, Proof::None),
        Some("disable") => (SslMode::Disable, Proof::None),
        Some("allow" | "prefer") => (SslMode::Prefer, Proof::None),
        None if settings.is_local() && !has_roots => (SslMode::Prefer, Proof::None),
        Some("require") if !has_roots => (SslMode::Require, Proof::None),
        // Anyone can get a certificate from a public authority, so there the name is all the proof there is.
        Some("require" | "verify-ca") if own_roots(settings).is_some() => (SslMode::Require, Proof::Authority),
        None | Some("require" | "verify-ca" | "verify-full") => (SslMode::Require, Proof::Host),
        Some(_) => return Err("`sslmode` is not one of disable, prefer, require, verify-ca and verify-full".into()),
    })
}

fn own_roots(settings: &Settings) -> Option<std::path::PathBuf> {
    settings.file("sslrootcert", ".postgresql/root.crt").filter(|path| path.as_os_str() != "system")
}

pub fn configure(settings: &Settings) -> Result<(SslMode, ClientConfig), Box<dyn Error>> {
    let (mode, proof) = demands(settings)?;
    let certificates = |path: std::path::PathBuf| {
        let read = CertificateDer::pem_file_iter(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        read.map_err(|error| format!("cannot read {}: {error}", path.display()))
    };
    let mut roots = RootCertStore::empty();
    if proof > Proof::None {
        let trusted =
            own_roots(settings).map_or_else(|| Ok(rustls_native_certs::load_native_certs().certs), certificates)?;
        roots.add_parsable_certificates(trusted);
    }
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is a large C build")]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier { proof, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let config = match settings.get("sslcert") {
        Some(own) => {
            let key = PrivateKeyDer::from_pem_file(settings.get("sslkey").unwrap_or(own));
            builder.with_client_auth_cert(
                certificates(own.into())?,
                key.map_err(|error| format!("cannot read `sslkey`: {error}"))?,
            )?
        }
        None => builder.with_no_client_auth(),
    };
    Ok((mode, config))
}

/// The checks are rustls's own. This only chooses which of them are made.
#[derive(Debug)]
struct Verifier {
    proof: Proof,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.proof > Proof::None {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all)?;
            if self.proof == Proof::Host {
                verify_server_name(&parsed, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_server_must_prove_itself_unless_the_url_says_otherwise() {
        for (url, expected) in [
            ("postgres://db.example/d", (SslMode::Require, Proof::Host)),
            ("postgres://db.example/d?sslmode=require", (SslMode::Require, Proof::None)),
            ("postgres://db.example/d?sslmode=verify-ca&sslrootcert=a.crt", (SslMode::Require, Proof::Authority)),
            ("postgres://db.example/d?sslmode=verify-ca&sslrootcert=system", (SslMode::Require, Proof::Host)),
            ("postgres://127.0.0.1/d", (SslMode::Prefer, Proof::None)),
        ] {
            assert_eq!(demands(&Settings::with_variables(url, |_| None).unwrap().0), Ok(expected), "{url}");
        }
    }
}
