"""The pages for subscriptions, recipients and deliveries."""
