"""Servers: send a Messages request, and get a Messages reply or a classified fault."""
