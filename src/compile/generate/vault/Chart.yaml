apiVersion: v2
name: dso-vault
description: What Argo CD needs from the console's Vault
version: 1.0.0
