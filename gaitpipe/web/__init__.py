"""The local web app: pages and a JSON API over the use cases."""
