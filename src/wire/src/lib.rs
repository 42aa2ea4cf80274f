//! The contract between the client threads and the server.
