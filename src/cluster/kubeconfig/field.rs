//! What each field of a kubeconfig's cluster or user becomes in Argo CD.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::config::{Exec, Setting, Tls};
use super::error_at;
use crate::repo::disk;
use crate::text::Result;
use crate::text::yaml::{Decode, Node};

/// What `kubectl config view` prints in place of secrets and certificates.
const REDACTIONS: [&str; 2] = ["REDACTED", "DATA+OMITTED"];
const EXPORT_RAW: &str = "export the kubeconfig with --raw";

pub struct Field<'a> {
    pub name: &'a str,
    pub node: &'a Node,
    /// Where relative paths start from.
    pub folder: &'a Path,
}

impl Field<'_> {
    /// `None` for a field that is empty, or that has no part in Argo CD's `config`.
    pub fn to_setting(&self, allow_exec: bool) -> Result<Option<Setting>> {
        let Self { name, node, .. } = *self;
        if node.is_null() || node.text() == Some("") {
            return Ok(None);
        }
        if node.text().is_some_and(|text| REDACTIONS.contains(&text)) {
            return Err(error_at(node, &format!("`{name}` is redacted"), EXPORT_RAW));
        }

        let setting = match name {
            // The server is a key of its own in Argo CD's cluster secret, and extensions are other
            // programs' notes.
            "server" | "extensions" => return Ok(None),

            "certificate-authority" => Tls::CaData(self.file_as_base64()?).into(),
            "certificate-authority-data" => Tls::CaData(self.base64()?).into(),
            "tls-server-name" => Tls::ServerName(self.text()?).into(),
            "insecure-skip-tls-verify" => Tls::Insecure(bool::from_node(node)?).into(),
            "proxy-url" => Setting::ProxyUrl(self.text()?),
            "disable-compression" => Setting::DisableCompression(bool::from_node(node)?),

            "client-certificate" => Tls::CertData(self.file_as_base64()?).into(),
            "client-certificate-data" => Tls::CertData(self.base64()?).into(),
            "client-key" => Tls::KeyData(self.file_as_base64()?).into(),
            "client-key-data" => Tls::KeyData(self.base64()?).into(),
            "token" => bearer_token(&self.text()?),
            "tokenFile" => bearer_token(&String::from_utf8_lossy(&self.file()?)),
            "username" => Setting::Username(self.text()?),
            "password" => Setting::Password(self.text()?),
            "exec" => self.exec(allow_exec)?,

            _ => {
                let message = format!("Argo CD has no equivalent of `{name}`");
                return Err(error_at(node, &message, "use a ServiceAccount's token"));
            }
        };
        Ok(Some(setting))
    }

    fn exec(&self, is_allowed: bool) -> Result<Setting> {
        if !is_allowed {
            return Err(error_at(
                self.node,
                "this user signs in by running a command, which zonegen never does",
                "use a ServiceAccount's token, or --allow-exec if Argo CD's containers have that \
                 command",
            ));
        }
        let exec = Exec::new(&self.node.to_value());
        Ok(Setting::ExecProviderConfig(Box::new(exec)))
    }

    fn text(&self) -> Result<String> {
        String::from_node(self.node)
    }

    /// The field's text, which must be base64, on one line.
    fn base64(&self) -> Result<String> {
        let encoded: String = self.text()?.split_whitespace().collect();
        if BASE64_STANDARD.decode(&encoded).is_err() {
            let message = format!("`{}` is not base64", self.name);
            return Err(error_at(self.node, &message, EXPORT_RAW));
        }
        Ok(encoded)
    }

    fn file_as_base64(&self) -> Result<String> {
        Ok(BASE64_STANDARD.encode(self.file()?))
    }

    /// The file that the field names. Errors leave its path out, in case a secret was pasted there.
    fn file(&self) -> Result<Vec<u8>> {
        let path = self.folder.join(self.text()?);
        disk::read_file(&path, &format!("the file of `{}`", self.name))
            .map_err(|fault| fault.blamed_on(&self.node.span))
    }
}

fn bearer_token(text: &str) -> Setting {
    Setting::BearerToken(text.trim().to_owned())
}
